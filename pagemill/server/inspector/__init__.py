"""A web page that shows each block and chunk beside the page that it was read from."""

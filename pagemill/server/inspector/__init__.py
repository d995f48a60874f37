"""The page that shows what was read, beside the page that it was read from."""

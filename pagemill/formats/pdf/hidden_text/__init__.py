"""Finds the text of a page that a person who opens it does not see. `visibility` decides."""

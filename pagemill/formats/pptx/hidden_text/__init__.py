"""Finds what on a slide its audience does not see. Slides are not rendered."""

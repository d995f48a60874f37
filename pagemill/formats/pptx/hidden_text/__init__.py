"""Finds the text and pictures of a slide that its audience does not see, without rendering it."""

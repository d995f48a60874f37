"""Reads plain text and Markdown, which have no pages."""

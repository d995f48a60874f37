"""Reads web pages, web archives and EPUB books, and the HTML in mail and Markdown."""

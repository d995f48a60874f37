"""The layout of one page: lines, columns, paragraphs and reading order."""

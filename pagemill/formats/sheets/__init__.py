"""Spreadsheets. Each format gives rows of displayed text, in which `layout` finds the tables."""

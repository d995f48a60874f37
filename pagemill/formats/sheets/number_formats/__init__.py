"""Writes a value as a spreadsheet displays it under a number format code."""

"""Corrects and marks the characters of MuPDF's lines, before words are made of them."""

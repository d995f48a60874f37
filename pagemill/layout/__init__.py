"""Layout analysis: turns a page's words and lines, from a text layer or OCR, into blocks."""

"""All of OCR but recognizing a line: from a scan's pixels to the words that layout takes."""

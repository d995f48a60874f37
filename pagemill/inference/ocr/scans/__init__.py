"""From pixels to a sheet for layout: all of OCR except the reading of a line."""

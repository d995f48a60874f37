"""From words and rules on a page to blocks in reading order, for text layers and OCR alike."""

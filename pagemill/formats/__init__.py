"""A reader for each file format: bytes in, blocks and OCR regions out. None calls a model."""

"""OCR models that run on the CPU. A new one is a module here and a line in `inference.registry`."""

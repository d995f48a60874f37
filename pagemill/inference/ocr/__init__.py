"""OCR models that run on the CPU."""

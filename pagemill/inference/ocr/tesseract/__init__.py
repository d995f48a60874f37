"""Tesseract on the CPU, for the scripts that the default model lacks. It is a system package."""

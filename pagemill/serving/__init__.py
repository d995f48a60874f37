"""Holds only the public import path that the model files in `serve/` name."""

"""Splits a scanned page into segments with a layout model, for a VLM that reads one at a time."""

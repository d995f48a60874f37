"""The stages as plain functions, one file each. `pipeline.py` puts them in order."""

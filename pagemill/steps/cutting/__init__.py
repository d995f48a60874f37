"""Cuts a scanned page into regions, for a model that reads one at a time."""

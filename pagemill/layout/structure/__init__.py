"""Passes over the whole document. They touch only the blocks that layout gave cues."""

"""The commands that need no Ray: `parse` and `export`."""

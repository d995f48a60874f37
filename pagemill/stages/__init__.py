"""The work of each stage as plain functions. `parse` and the Ray pipeline both call these."""

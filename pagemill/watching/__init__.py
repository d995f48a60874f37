"""The parts of `ingest --watch`: file-system events, waiting for writers, and the health signal."""

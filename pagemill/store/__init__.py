"""OUT, the output of `ingest`: Delta tables and `pagemill.json` (docs/output.md)."""

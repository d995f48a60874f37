"""OUT: Delta tables and `pagemill.json` (docs/output.md)."""

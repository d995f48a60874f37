"""Keeps a vector database level with OUT (`syncing`), and searches (`searching`)."""

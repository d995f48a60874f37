"""Turns text into vectors. `embedder.load_embedder` is the entry point."""

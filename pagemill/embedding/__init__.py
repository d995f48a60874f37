"""From text to vectors. `pagemill.embedding.embedder.load_embedder` is the way in."""

"""From text to vectors. `pagemill.inference.embedding.embedder.load_embedder` is the way in."""

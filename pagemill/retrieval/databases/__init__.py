"""One file for each vector database. A new one is listed in `registry.py`."""

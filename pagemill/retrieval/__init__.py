"""Search over an OUT, and the vector databases that are kept in sync with it."""

"""Where documents come from: listing, recognizing and fetching files through fsspec."""

"""Where documents come from: listings, manifests and downloads, through fsspec."""

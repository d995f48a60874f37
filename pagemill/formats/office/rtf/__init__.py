"""What is added to anydoc for RTF."""

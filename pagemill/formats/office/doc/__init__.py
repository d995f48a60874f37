"""What is added to anydoc for Word's binary format, which [MS-DOC] describes."""

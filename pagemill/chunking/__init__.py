"""From a document to records for a vector database."""

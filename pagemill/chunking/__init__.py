"""Turns a document into chunks for a vector database."""

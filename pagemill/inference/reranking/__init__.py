"""Scores how well passages answer a query. `reranker.Reranker` is the entry point."""

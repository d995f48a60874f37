"""Parsers of the markup in which vision-language models reply."""

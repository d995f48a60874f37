"""Pictures inside documents of any format."""

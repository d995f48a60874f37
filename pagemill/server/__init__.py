"""The document API and the inspector (docs/service.md)."""

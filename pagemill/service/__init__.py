"""Holds only the public import path that `serve/api.yaml` names."""

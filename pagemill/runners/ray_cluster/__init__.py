"""Joins or starts a Ray cluster, and tells what resources it has."""

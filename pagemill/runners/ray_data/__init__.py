"""Runs the stages as one streaming Ray Data job."""

"""The steps as one streaming Ray Data job."""

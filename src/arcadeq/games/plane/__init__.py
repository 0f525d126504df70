"""The plane shooter."""

"""Runs as a page of figures."""

"""Watching an agent play, and playing in its place."""

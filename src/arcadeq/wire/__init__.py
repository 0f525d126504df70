"""Frames and transitions between services, on ZeroMQ. Nothing here is pickled."""

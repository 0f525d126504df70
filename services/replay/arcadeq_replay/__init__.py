"""The replay service: stores each frame once, and samples n-step transitions at a fixed ratio to inserts."""

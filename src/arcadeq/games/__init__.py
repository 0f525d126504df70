"""The games, behind one interface. Nothing here imports torch."""

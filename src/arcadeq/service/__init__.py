"""What the four services share: start-up, health, metrics, waiting and shutdown."""

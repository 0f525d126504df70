"""The policy service: turns frames into actions, for env servers and for outside clients."""

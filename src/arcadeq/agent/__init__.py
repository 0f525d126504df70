"""The Q-network, and the hardware that it runs on."""

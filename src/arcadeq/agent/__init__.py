"""The Q-function, as a network or as a table, and the hardware that it runs on."""

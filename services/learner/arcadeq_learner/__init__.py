"""The learner service: trains the network, publishes its weights, and owns the run."""

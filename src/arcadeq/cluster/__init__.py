"""A run on Kubernetes, as k8s/ lays it out."""

"""The run folder: what a training stores. docs/runs.md describes its formats."""

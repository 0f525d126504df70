"""Generated from protos/ by scripts/generate-protos."""

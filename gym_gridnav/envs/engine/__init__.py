"""The machinery behind every environment, single or batched."""

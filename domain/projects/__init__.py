"""Which project a folder belongs to, wherever it lies."""

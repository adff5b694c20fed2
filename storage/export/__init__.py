"""Exports: everything that a person would miss, as versioned JSON Lines."""

"""Proposals, and the items that a person decides."""

"""Agents' sessions, and the failures learned from them."""

"""What Riffle makes of its own behaviour."""

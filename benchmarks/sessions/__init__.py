"""What Riffle hands back in real agent sessions, scored against labels."""

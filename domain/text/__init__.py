"""Reading text: its structure, its secrets, and who wrote it."""

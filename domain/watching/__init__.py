"""What is watched, what is left out, and what a file is worth."""

"""What to learn from a coding agent's prompts and tool calls, and what to hand back."""

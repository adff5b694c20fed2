"""An export: versioned JSON Lines that carry all that a person would miss."""

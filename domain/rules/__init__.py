"""Standing rules: whose words they are, which are certain, and which of two stands."""

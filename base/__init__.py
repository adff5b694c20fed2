"""What every layer may use: errors, atomic files, decoding and time."""

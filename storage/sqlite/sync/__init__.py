"""The store's half of syncing: what to send, and taking in what has come."""

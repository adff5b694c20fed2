"""What is shared through a repository or a server, and how two copies are merged."""

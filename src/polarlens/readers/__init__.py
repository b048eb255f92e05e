"""Read every file that a user brings."""

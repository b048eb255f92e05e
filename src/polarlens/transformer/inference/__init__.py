"""Score posts quickly with a saved classifier."""

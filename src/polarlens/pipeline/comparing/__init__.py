"""Compare the scores of commits, DVC experiments and the workspace."""

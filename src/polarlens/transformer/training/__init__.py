"""Fine-tune a classifier."""

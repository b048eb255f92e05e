"""Train and run one transformer classifier."""

"""Each file here is an augmentation method for `study.methods`; see docs/experiments.md."""

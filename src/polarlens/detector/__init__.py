"""Build, store and run the detector."""

"""Run the stages of dvc.yaml."""

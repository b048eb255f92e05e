"""The token that stands for a masked term. Apart from masking, so that training need not rerun
when masking's code changes."""

BLIND = "[BLIND]"

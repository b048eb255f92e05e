"""The least memory that a model's work takes, from its configuration alone."""

from typing import Any

import torch
from transformers import AutoModel

GIB = 2**30
# Bytes for a weight in the embeddings and for one in the layers. Fine-tuning holds a gradient and
# two moments beside each; NF4 takes half a byte and its constants.
_BYTES = {"fine-tuning": (2, 16), "QLoRA": (2, 0.52), "writing": (2, 2), "log-odds": (2, 2)}
_ACTIVATIONS = 0.15


def least_memory(config: Any, work: str) -> float:
    """In bytes. An estimate from below, so that no run that would fit is refused."""
    with torch.device("meta"):
        model = AutoModel.from_config(config)
    embeddings = model.get_input_embeddings().weight.numel()
    layers = model.num_parameters() - embeddings
    per_embedding, per_weight = _BYTES[work]
    return float((embeddings * per_embedding + layers * per_weight) * (1 + _ACTIVATIONS))

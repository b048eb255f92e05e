"""A pretrained model with a classification head, in full precision or quantized."""

from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, BitsAndBytesConfig

from polarlens import pretrained
from polarlens.hardware import best_device, compute_dtype


def load_backbone(name: str, labels: list[str], pad_token_id: int, quantized: bool) -> Any:
    device = best_device()
    model = pretrained.load(
        AutoModelForSequenceClassification,
        name,
        id2label=dict(enumerate(labels)),
        label2id={label: index for index, label in enumerate(labels)},
        problem_type="multi_label_classification",
        # A decoder classifies by its last token, which it finds by this id.
        pad_token_id=pad_token_id,
        dtype=torch.float32,
        device_map=device,
        quantization_config=_nf4(device) if quantized else None,
    )
    model.config.use_cache = False
    for layer in model.modules():
        # With AVX512-BF16, bitsandbytes repacks a layer at its first evaluation, after which no
        # gradient passes through it: the head goes on learning and the adapters do not.
        if hasattr(layer, "support_avx512bf16_for_cpu"):
            layer.support_avx512bf16_for_cpu = False
    return model


def _nf4(device: torch.device) -> Any:
    return BitsAndBytesConfig(
        load_in_4bit=True,
        bnb_4bit_quant_type="nf4",
        bnb_4bit_use_double_quant=True,
        bnb_4bit_compute_dtype=compute_dtype(device),
        llm_int8_skip_modules=["score", "classifier"],
    )

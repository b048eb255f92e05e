"""A pretrained model with a classification head, in the precision that it computes in."""

from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, BitsAndBytesConfig

from polarlens import pretrained
from polarlens.classifier.architectures import BERT_LIKE
from polarlens.hardware import best_device, compute_dtype, keep_freed_memory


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
        dtype=compute_dtype(device),
        device_map=device,
        # On posts this short, fused attention is slower, and on a GPU it is not repeatable.
        attn_implementation="eager",
        quantization_config=_nf4(device) if quantized else None,
    )
    model.config.use_cache = False
    keep_freed_memory()
    if quantized and device.type == "cpu":
        # The same NF4 values, unpacked once and not at every call: a CPU lacks time, not memory.
        model = model.dequantize(compute_dtype(device))
    if model.config.model_type in BERT_LIKE:
        # The head reads the first token alone, so the last layer need not finish the others.
        last = model.base_model.encoder.layer[-1]
        for part in (last.intermediate, last.output):
            part.register_forward_pre_hook(lambda _, inputs: tuple(x[:, :1] for x in inputs))
    return model


def _nf4(device: torch.device) -> Any:
    return BitsAndBytesConfig(
        load_in_4bit=True,
        bnb_4bit_quant_type="nf4",
        bnb_4bit_use_double_quant=True,
        bnb_4bit_compute_dtype=compute_dtype(device),
        llm_int8_skip_modules=["score", "classifier"],
    )

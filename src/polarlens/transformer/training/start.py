"""Build the classifier that training starts from, and choose which of its weights train."""

import re
from collections.abc import Iterable
from math import inf
from typing import Any

import numpy as np
import torch
from torch import nn
from transformers import AddedToken, AutoTokenizer
from transformers.pytorch_utils import Conv1D

from polarlens.corpus.text import BLIND
from polarlens.errors import PolarlensError
from polarlens.transformer.classifier import Classifier, load_backbone
from polarlens.transformer.loading import load_pretrained
from polarlens.transformer.manifest import BERT_LIKE
from polarlens.transformer.training.settings import ALL_LINEAR, Adapter, Tuning


def start_classifier(
    tuning: Tuning, labels: list[str], texts: Iterable[str], layers: int | None = None
) -> Classifier:
    """Load the pretrained model with a new head. With `layers`, an encoder is cut to so many."""
    tokenizer = load_pretrained(AutoTokenizer, tuning.model)
    if type(tokenizer).__name__ == "BertweetTokenizer":
        # BERTweet was pretrained with punctuation and clitics split off, which is off by default.
        tokenizer = load_pretrained(AutoTokenizer, tuning.model, normalization=True)
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    model = load_backbone(tuning.model, labels, tokenizer.pad_token_id, tuning.quantized)
    if tuning.max_length > (limit := min(tokenizer.model_max_length, _positions(model))):
        raise PolarlensError(
            f"max_length is {tuning.max_length}, but {tuning.model} takes at most {limit} tokens"
        )
    if layers:
        _keep_layers(model, layers)
    frozen = 0 if tuning.top_layers == "all" else model.config.num_hidden_layers - tuning.top_layers
    if tuning.adapter:
        # An adapter has no embeddings to store, so it reads the mask as ordinary text.
        model = _with_adapter(model, tuning.adapter, frozen)
    else:
        if any(BLIND in text for text in texts):
            _add_token(BLIND, tokenizer, model)
        model.get_input_embeddings().requires_grad_(not tuning.freeze_embeddings)
        for name, weight in model.base_model.named_parameters():
            weight.requires_grad &= _trains(name, frozen)
    return Classifier(model, tokenizer, labels, tuning.max_length, tuning.quantized)


@torch.no_grad()
def start_at(classifier: Classifier, rates: Iterable[float]) -> None:
    """Set the head's bias to each label's base rate, so the first steps need not learn it."""
    logits, body = torch.tensor(list(rates)).logit(), set(classifier.body.parameters())
    for name, tensor in classifier.model.named_parameters():
        if tensor not in body and name.endswith("bias") and len(tensor) == len(logits):
            tensor.copy_(logits)


def _positions(model: Any) -> float:
    """Return how many tokens the position table allows, which the tokenizer may not know."""
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if table is None:
        return inf
    # RoBERTa's positions start after the padding id.
    return int(table.num_embeddings - (0 if table.padding_idx is None else table.padding_idx + 1))


def _keep_layers(model: Any, count: int) -> None:
    """Keep `count` evenly spaced layers, including the last."""
    if model.config.model_type in BERT_LIKE and model.config.num_hidden_layers > count:
        stack = model.base_model.encoder
        kept = np.linspace(len(stack.layer) - 1, 0, count).round().astype(int)[::-1]
        stack.layer = nn.ModuleList(stack.layer[int(index)] for index in kept)
        model.config.num_hidden_layers = count


def _trains(name: str, frozen: int) -> bool:
    """Tell whether a part of the body lies above its `frozen` lowest layers."""
    if layer := re.search(r"\.(\d+)\.", name):
        return int(layer[1]) >= frozen
    # While any part below them trains, the frozen layers still cost a backward pass.
    return frozen <= 0 or "pooler" in name


def _with_adapter(model: Any, adapter: Adapter, frozen: int) -> Any:
    """Put LoRA on the body's target modules above the frozen layers. The head trains whole."""
    from peft import LoraConfig, get_peft_model  # slow to import, and only adapters need it

    modules = model.base_model.named_modules(prefix=model.base_model_prefix)
    linear = {n: n.rpartition(".")[2] for n, m in modules if isinstance(m, nn.Linear | Conv1D)}
    wanted = linear.values() if adapter.target_modules == ALL_LINEAR else adapter.target_modules
    if unknown := [name for name in wanted if name not in linear.values()]:
        raise PolarlensError(f"adapter.target_modules: {model.name_or_path} has no {unknown[0]}")
    targets = [name for name, last in linear.items() if last in wanted and _trains(name, frozen)]
    options = adapter.model_dump(include={"r", "lora_alpha", "lora_dropout"})
    config = LoraConfig(task_type="SEQ_CLS", target_modules=targets, **options)
    adapted = get_peft_model(model, config, autocast_adapter_dtype=False)
    # peft holds the names as a set, and would save them in a different order each time.
    adapted.active_peft_config.target_modules = targets
    return adapted


def _add_token(token: str, tokenizer: Any, model: Any) -> None:
    # Like a mask token, it absorbs the space before it, which would otherwise be a token too.
    tokenizer.add_tokens(AddedToken(token, lstrip=True, normalized=False))
    if len(tokenizer) > model.get_input_embeddings().num_embeddings:
        model.resize_token_embeddings(len(tokenizer))

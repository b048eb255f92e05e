"""Build the classifier that training starts from."""

from collections.abc import Iterable
from math import inf
from typing import Any

from transformers import AddedToken, AutoTokenizer

from polarlens.corpus.text import BLIND
from polarlens.errors import PolarlensError
from polarlens.transformer.classifier import Classifier, load_backbone
from polarlens.transformer.loading import load_pretrained
from polarlens.transformer.training.settings import Adapter, Tuning


def start_classifier(
    tuning: Tuning, labels: list[str], texts: Iterable[str], adapter: Adapter | None = None
) -> Classifier:
    tokenizer = load_pretrained(AutoTokenizer, tuning.model)
    if type(tokenizer).__name__ == "BertweetTokenizer":
        # BERTweet was pretrained with punctuation and clitics split off, which is off by default.
        tokenizer = load_pretrained(AutoTokenizer, tuning.model, normalization=True)
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    model = load_backbone(tuning.model, labels, tokenizer.pad_token_id, bool(adapter))
    if tuning.max_length > (limit := min(tokenizer.model_max_length, _positions(model))):
        raise PolarlensError(
            f"max_length is {tuning.max_length}, but {tuning.model} takes at most {limit} tokens"
        )
    if adapter:
        model = _with_adapters(model, adapter)
    else:
        if any(BLIND in text for text in texts):
            _add_token(BLIND, tokenizer, model)
        model.get_input_embeddings().requires_grad_(not tuning.freeze_embeddings)
    return Classifier(model, tokenizer, labels, tuning.max_length)


def _positions(model: Any) -> float:
    """Return how many tokens the position table allows, which the tokenizer may not know."""
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if table is None:
        return inf
    # RoBERTa's positions start after the padding id.
    return int(table.num_embeddings - (0 if table.padding_idx is None else table.padding_idx + 1))


def _with_adapters(model: Any, adapter: Adapter) -> Any:
    from peft import LoraConfig, get_peft_model  # slow to import, and only adapters need it

    names = {name.rpartition(".")[2] for name, _ in model.named_modules()}
    if unknown := [name for name in adapter.target_modules if name not in names]:
        raise PolarlensError(f"adapter.target_modules: {model.name_or_path} has no {unknown[0]}")
    config = LoraConfig(task_type="SEQ_CLS", **adapter.model_dump())
    adapted = get_peft_model(model, config, autocast_adapter_dtype=False)
    # peft holds the names as a set, and would save them in a different order each time.
    adapted.active_peft_config.target_modules = adapter.target_modules
    return adapted


def _add_token(token: str, tokenizer: Any, model: Any) -> None:
    # Like a mask token, it absorbs the space before it, which would otherwise be a token too.
    tokenizer.add_tokens(AddedToken(token, lstrip=True, normalized=False))
    if len(tokenizer) > model.get_input_embeddings().num_embeddings:
        model.resize_token_embeddings(len(tokenizer))

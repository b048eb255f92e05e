"""A transformer with one sigmoid output per label, and how it is built, saved and loaded."""

import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file
from tqdm import tqdm
from transformers import AutoModelForSequenceClassification, AutoTokenizer, BitsAndBytesConfig
from transformers.utils import cached_file

from polarlens.errors import PolarlensError
from polarlens.files import write_json
from polarlens.transformer.loading import (
    best_device,
    compute_dtype,
    keep_freed_memory,
    load_pretrained,
)
from polarlens.transformer.manifest import (
    ADAPTER,
    BASE,
    BERT_LIKE,
    FORMAT_VERSION,
    damage_named,
    read_classifier,
)

Tokens = list[int]


@dataclass(frozen=True)
class Classifier:
    model: Any
    tokenizer: Any
    labels: list[str]
    max_length: int
    quantized: bool = False  # whether it is an adapter on frozen NF4 weights

    @property
    def dtype(self) -> torch.dtype:
        return self.model.get_input_embeddings().weight.dtype

    @property
    def body(self) -> Any:
        """The model without its head: the pretrained part and any adapters."""
        model = self.model.get_base_model() if hasattr(self.model, "peft_config") else self.model
        return model.base_model

    def encode(self, texts: Iterable[str]) -> list[Tokens]:
        encoded = self.tokenizer(list(texts), truncation=True, max_length=self.max_length)
        return list(encoded["input_ids"])

    def batch(self, posts: list[Tokens]) -> torch.Tensor:
        """Pad the posts, and stack their ids and their attention mask."""
        lengths = np.array([len(tokens) for tokens in posts])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(mask.shape, self.tokenizer.pad_token_id, np.int64)
        ids[mask] = np.fromiter(chain(*posts), np.int64)
        return torch.from_numpy(np.stack([ids, mask])).to(self.model.device)

    def logits(self, batch: torch.Tensor) -> torch.Tensor:
        ids, mask = batch
        return self.model(input_ids=ids, attention_mask=mask).logits.float()

    @torch.no_grad()
    def predict_logits(self, texts: Iterable[str], batch_size: int = 32) -> torch.Tensor:
        """Return one row of logits per text, in order, computed in batches of similar length."""
        self.model.eval()
        posts = self.encode(texts)
        order = np.argsort([len(tokens) for tokens in posts], kind="stable")
        logits = torch.empty(len(posts), len(self.labels))
        for start in tqdm(range(0, len(posts), batch_size), "scoring", leave=False, delay=5):
            rows = order[start : start + batch_size]
            logits[rows] = self.logits(self.batch([posts[row] for row in rows])).cpu()
        if not logits.isfinite().all():
            raise PolarlensError(f"{self.model.name_or_path} has diverged: a score is not a number")
        return logits


def load_backbone(name: str, labels: list[str], pad_token_id: int, quantized: bool) -> Any:
    device = best_device()
    model = load_pretrained(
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
        # Unpack the NF4 values once, not at every call: a CPU is short of time, not of memory.
        model = model.dequantize(compute_dtype(device))
    if model.config.model_type in BERT_LIKE:
        # The head reads the first token alone, so the last layer need not finish the others.
        last = model.base_model.encoder.layer[-1]
        for part in (last.intermediate, last.output):
            part.register_forward_pre_hook(_first_tokens)
    return model


def _first_tokens(_: Any, inputs: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...]:
    # Given a mere slice of the states, torch would copy a frozen weight once for every post.
    return tuple(states[:, :1].contiguous() for states in inputs)


def _nf4(device: torch.device) -> Any:
    return BitsAndBytesConfig(
        load_in_4bit=True,
        bnb_4bit_quant_type="nf4",
        bnb_4bit_use_double_quant=True,
        bnb_4bit_compute_dtype=compute_dtype(device),
        llm_int8_skip_modules=["score", "classifier"],
    )


def save_classifier(classifier: Classifier, folder: Path) -> None:
    """Write QLoRA as an adapter that names its base, and any other classifier whole."""
    (folder / "classifier.json").unlink(missing_ok=True)
    model, tokenizer = classifier.model, classifier.tokenizer
    if hasattr(model, "peft_config") and not classifier.quantized:
        _save_adapter(model, folder)
        model = model.merge_and_unload()
    adapter = getattr(model, "active_peft_config", None)
    # By default, peft asks the hub whether the vocabulary has grown.
    model.save_pretrained(folder, **({"save_embedding_layers": False} if adapter else {}))
    tokenizer.save_pretrained(folder)
    if type(tokenizer).__name__ == "BertweetTokenizer":
        # transformers writes its merges without their counts, and then cannot read them back.
        shutil.copyfile(tokenizer.merges_file, folder / "bpe.codes")
    record = {
        "format_version": FORMAT_VERSION,
        "labels": classifier.labels,
        "max_length": classifier.max_length,
        "adapts": adapter.base_model_name_or_path if adapter else None,
    }
    write_json(record, folder / "classifier.json")


def _save_adapter(model: Any, folder: Path) -> None:
    """Store an adapter with the head and the base's name, which can stand in for the whole."""
    from peft import get_peft_model_state_dict  # slow to import, and only adapters need it

    trained = {}
    for name, weight in get_peft_model_state_dict(model, save_embedding_layers=False).items():
        name = re.sub(r"^base_model\.model\.|(?<=lora_[AB])\.weight$", "", name)
        trained[name] = weight.to("cpu", torch.bfloat16)
    config, name = model.active_peft_config, model.name_or_path
    # The hub's cache names a model's folder after its commit.
    commit = None if Path(name).is_dir() else Path(cached_file(name, "config.json")).parent.name
    base = {"model": name, "revision": commit, "prefix": model.base_model_prefix}
    write_json(base | {"scale": config.lora_alpha / config.r}, folder / BASE)
    save_file(trained, folder / ADAPTER)


def load_classifier(folder: Path) -> Classifier:
    record = read_classifier(folder)
    labels, adapts = record["labels"], record["adapts"]
    with damage_named(folder):
        tokenizer = load_pretrained(AutoTokenizer, str(folder))
        model = load_backbone(adapts or str(folder), labels, tokenizer.pad_token_id, bool(adapts))
        if adapts:
            from peft import PeftModel  # slow to import, and only adapters need it

            model = PeftModel.from_pretrained(model, folder, autocast_adapter_dtype=False)
    return Classifier(model, tokenizer, labels, record["max_length"], bool(adapts))

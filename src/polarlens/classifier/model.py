"""A transformer with one sigmoid output per label."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from polarlens.errors import PolarlensError

Tokens = list[int]


@dataclass(frozen=True)
class Classifier:
    model: Any
    tokenizer: Any
    labels: list[str]
    max_length: int

    @property
    def dtype(self) -> torch.dtype:
        return self.model.get_input_embeddings().weight.dtype

    @property
    def body(self) -> Any:
        """The pretrained part, with any adapters: all but the head."""
        model = self.model.get_base_model() if hasattr(self.model, "peft_config") else self.model
        return model.base_model

    def encode(self, texts: Iterable[str]) -> list[Tokens]:
        encoded = self.tokenizer(list(texts), truncation=True, max_length=self.max_length)
        return list(encoded["input_ids"])

    def logits(self, posts: list[Tokens]) -> torch.Tensor:
        lengths = np.array([len(tokens) for tokens in posts])
        mask = np.arange(lengths.max()) < lengths[:, None]
        padded = np.full(mask.shape, self.tokenizer.pad_token_id)
        padded[mask] = np.concatenate(posts)
        ids, attended = (torch.from_numpy(x).to(self.model.device).long() for x in (padded, mask))
        return self.model(input_ids=ids, attention_mask=attended).logits.float()

    @torch.no_grad()
    def predict_logits(self, texts: Iterable[str], batch_size: int = 32) -> torch.Tensor:
        """One row per text, in order, computed in batches of similar length."""
        self.model.eval()
        posts = self.encode(texts)
        order = np.argsort([len(tokens) for tokens in posts], kind="stable")
        logits = torch.empty(len(posts), len(self.labels))
        for start in tqdm(range(0, len(posts), batch_size), "scoring", leave=False, delay=5):
            rows = order[start : start + batch_size]
            logits[rows] = self.logits([posts[row] for row in rows]).cpu()
        if not logits.isfinite().all():
            raise PolarlensError(f"{self.model.name_or_path} has diverged: a score is not a number")
        return logits

"""Start one of a detector's encoders with only its top layers or an adapter free, and save it."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn
from transformers.utils import cached_file

from polarlens.detector.settings import Encoder
from polarlens.files import write_json
from polarlens.transformer.classifier import save_classifier
from polarlens.transformer.manifest import ADAPTER, BASE, BERT_LIKE
from polarlens.transformer.training.start import start_classifier

LORA_SCALE = 2


class Tuned:
    """An encoder that is being fine-tuned. With `layers`, it is first cut to so many."""

    def __init__(
        self, settings: Encoder, labels: list[str], texts: Iterable[str], layers: int | None = None
    ) -> None:
        self.classifier, self._settings = start_classifier(settings, labels, texts), settings
        if layers:
            self._keep_layers(layers)
        self._freeze_lower_layers()
        self._lora = self._add_adapter() if settings.lora_rank else None

    @torch.no_grad()
    def start_at(self, rates: Iterable[float]) -> None:
        """Set the head's bias to each label's base rate, so the first steps need not learn it."""
        logits, body = torch.tensor(list(rates)).logit(), set(self.classifier.body.parameters())
        for name, tensor in self.classifier.model.named_parameters():
            if tensor not in body and name.endswith("bias") and len(tensor) == len(logits):
                tensor.copy_(logits)

    def save(self, folder: Path) -> None:
        """Save the whole encoder, and beside it any adapter, from which it can be built again."""
        model = self.classifier.model
        if self._lora:
            trained = {
                name.removesuffix(".default.weight"): weight.detach().to("cpu", torch.bfloat16)
                for name, weight in model.named_parameters()
                if weight.requires_grad
            }
            name = self._settings.model
            # The hub's cache names a model's folder after its commit.
            commit = Path(cached_file(name, "config.json")).parent.name
            base = {"model": name, "revision": None if Path(name).is_dir() else commit}
            write_json(
                base | {"prefix": model.base_model_prefix, "scale": LORA_SCALE}, folder / BASE
            )
            save_file(trained, folder / ADAPTER)
            self._lora.merge_and_unload()
        save_classifier(self.classifier, folder)

    def _keep_layers(self, count: int) -> None:
        """Keep `count` evenly spaced layers, including the last."""
        config = self.classifier.model.config
        if config.model_type in BERT_LIKE and config.num_hidden_layers > count:
            stack = self.classifier.body.encoder
            kept = np.linspace(len(stack.layer) - 1, 0, count).round().astype(int)[::-1]
            stack.layer = nn.ModuleList(stack.layer[int(index)] for index in kept)
            config.num_hidden_layers = count

    def _freeze_lower_layers(self) -> None:
        if (top := self._settings.top_layers) == "all":
            return
        frozen = self.classifier.model.config.num_hidden_layers - top
        for name, weight in self.classifier.body.named_parameters():
            layer = re.search(r"\.(\d+)\.", name)
            # While any part below them trains, the frozen layers still cost a backward pass.
            if int(layer[1]) < frozen if layer else frozen > 0 and "pooler" not in name:
                weight.requires_grad_(False)

    def _add_adapter(self) -> Any:
        """Put LoRA on every linear layer of the body that is not frozen. The head trains whole."""
        from peft import LoraConfig, LoraModel  # slow to import, and only adapters need it

        body, rank = self.classifier.body, self._settings.lora_rank
        linear = (item for item in body.named_modules() if isinstance(item[1], nn.Linear))
        targets = [name for name, layer in linear if layer.weight.requires_grad]
        if body.config.model_type in BERT_LIKE:
            # Given a slice of the states, torch would copy a frozen weight once for every post.
            body.encoder.layer[-1].intermediate.register_forward_pre_hook(
                lambda _, inputs: tuple(states.contiguous() for states in inputs)
            )
        config = LoraConfig(r=rank, lora_alpha=LORA_SCALE * rank, target_modules=targets)
        return LoraModel(body, config, "default")

"""Replace a causal model's padded batches with a token pool that computes shared prefixes once.

A padded batch copies the prefix's keys and values into every row, which for a 1.7B model is
gigabytes a step. Here all sequences share one row of slots, one slot per distinct token, and
the attention mask shows each token only its own past. There is no padding, and a sequence can
join as soon as another ends.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import torch
from transformers import Cache


@dataclass(eq=False)
class Strand:
    """A token sequence, and the slots of those of its tokens that have been computed."""

    tokens: list[int]
    slots: list[int] = field(default_factory=list)


class TokenPool:
    def __init__(self, model: Any) -> None:
        self._model = model
        self._cache = _SlotCache()
        self._previous: list[Strand] = []

    @torch.inference_mode()
    def next_logits(self, strands: Sequence[Strand]) -> torch.Tensor:
        """Return each strand's next-token logits. A strand left out of a call must not return."""
        new_tokens = self._place(strands)
        size = 1 + max(max(strand.slots) for strand in strands)
        mask = torch.full((len(new_tokens), size), -torch.inf)
        for row, (strand, position) in enumerate(new_tokens):
            mask[row, strand.slots[: position + 1]] = 0

        def tensor(values: list[int]) -> torch.Tensor:
            return torch.tensor(values, device=self._model.device)

        last_row = {strand: row for row, (strand, _) in enumerate(new_tokens)}
        self._cache.aim(tensor([strand.slots[at] for strand, at in new_tokens]), size)
        output = self._model(
            input_ids=tensor([strand.tokens[at] for strand, at in new_tokens])[None],
            position_ids=tensor([at for _, at in new_tokens])[None],
            attention_mask=mask[None, None].to(self._model.device, self._model.dtype),
            cache=self._cache,
            logits_to_keep=tensor([last_row[strand] for strand in strands]),
        )
        return output.logits[0].float().cpu()

    def _place(self, strands: Sequence[Strand]) -> list[tuple[Strand, int]]:
        """Give every token a slot, and return the (strand, position) of those to compute."""
        # The last strand of the previous call stays a donor, so a prefix outlives its batch.
        donors = [*self._previous, *(strand for strand in strands if strand.slots)]
        used = {slot for donor in donors for slot in donor.slots}
        free = (slot for slot in count() if slot not in used)
        new_tokens = []
        for strand in strands:
            if not strand.slots:
                prefixes = (_shared_slots(strand, donor) for donor in donors)
                strand.slots = max(prefixes, key=len, default=[])
                donors.append(strand)
            for position in range(len(strand.slots), len(strand.tokens)):
                strand.slots.append(next(free))
                new_tokens.append((strand, position))
        self._previous = [strands[-1]]
        return new_tokens


def _shared_slots(strand: Strand, donor: Strand) -> list[int]:
    """Return the shared prefix's slots, except for the strand's last token, which gives logits."""
    limit = min(len(strand.tokens) - 1, len(donor.slots))
    shared = next((at for at in range(limit) if strand.tokens[at] != donor.tokens[at]), limit)
    return donor.slots[:shared]


class _SlotCache(Cache):
    """Keys and values, written in place to the slots that `aim` names."""

    def __init__(self) -> None:
        super().__init__(layers=[])
        self._stores: dict[tuple[str, int], torch.Tensor] = {}

    def aim(self, slots: torch.Tensor, size: int) -> None:
        self._slots, self._size = slots, size

    def update(
        self, keys: torch.Tensor, values: torch.Tensor, layer: int, *_: Any, **__: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        return self._write(("keys", layer), keys), self._write(("values", layer), values)

    def _write(self, name: tuple[str, int], states: torch.Tensor) -> torch.Tensor:
        store = self._stores.get(name, states[:, :, :0])
        if (missing := self._size - store.shape[2]) > 0:
            store = self._stores[name] = torch.nn.functional.pad(store, (0, 0, 0, missing + 256))
        store.index_copy_(2, self._slots, states)
        return store[:, :, : self._size]

"""Turn posts into a saved classifier's tokens, without its weights and mostly without torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from polarlens.errors import require_training_extra


class Tokens:
    """A classifier's tokenizer and its limit. Threads may share it, and processes get a copy."""

    def __init__(self, folder: Path, max_length: int) -> None:
        self._max_length = max_length
        self._tokenizer: Any
        if (folder / "tokenizer.json").exists():
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self._tokenizer.no_padding()
            self._tokenizer.enable_truncation(max_length)
        else:  # BERTweet's exists only in Python
            require_training_extra(f"scoring with {folder}")
            from transformers import AutoTokenizer

            self._tokenizer = AutoTokenizer.from_pretrained(folder)

    def of(self, posts: Sequence[str]) -> list[list[int]]:
        if isinstance(self._tokenizer, Tokenizer):
            return [encoded.ids for encoded in self._tokenizer.encode_batch_fast(list(posts))]
        limit = {"truncation": True, "max_length": self._max_length}
        return [self._tokenizer.encode(post, **limit) for post in posts]

    def overflows(self, post: str) -> bool:
        # A token covers at least one byte, so most posts need not be tokenized a second time.
        if len(post.encode()) + 4 <= self._max_length:
            return False
        if isinstance(self._tokenizer, Tokenizer):
            return bool(self._tokenizer.encode(post).overflowing)
        return len(self._tokenizer.encode(post, verbose=False)) > self._max_length

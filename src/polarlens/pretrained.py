"""Load from the Hugging Face hub or a folder, or say which model cannot be had."""

from typing import Any

from transformers.utils import logging

from polarlens.errors import PolarlensError


def load(auto_class: Any, name: str, **options: Any) -> Any:
    # Its report of the untrained head reads as a fault, though a new head is the whole point.
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        return auto_class.from_pretrained(name, **options)
    except OSError as error:
        raise PolarlensError(
            f"cannot load the model {name}. Check its name and the network; a gated model "
            f"also needs HF_TOKEN.\n{error}"
        ) from error

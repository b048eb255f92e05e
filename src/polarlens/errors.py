"""The exception for errors that are reported to the user."""

from importlib.util import find_spec


class PolarlensError(Exception):
    """An error that the user can fix. It is shown as its message, without a traceback."""


def require_training_extra(work: str) -> None:
    """Raise, and name the extra to install, unless the packages that training needs are there."""
    for package in ("torch", "transformers", "peft", "sklearn"):
        if not find_spec(package):
            raise PolarlensError(
                f"{work} needs {package}. Install polarlens again with its extra `train`, as in "
                "pip install 'polarlens[train] @ URL_OR_WHEEL'"
            )

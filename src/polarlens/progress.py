"""Pass a training's curves to whoever listens, so that training code knows nothing of MLflow."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Listener = Callable[[int, dict[str, float]], None]  # takes a step, and the values by curve

_listeners: list[Listener] = []
_parts: list[str] = []


def report(step: int, **values: float) -> None:
    """Add a point to some curves, such as `train_loss`."""
    named = {"/".join([*_parts, curve]): value for curve, value in values.items()}
    for listener in _listeners:
        listener(step, named)


@contextmanager
def part(name: str) -> Iterator[None]:
    """Put the name before every curve's, where one stage trains several times."""
    _parts.append(name)
    try:
        yield
    finally:
        _parts.pop()


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)

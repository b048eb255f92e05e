"""Choose a label's threshold on held-out posts."""

import numpy as np
from numpy.typing import ArrayLike

from polarlens.evaluation.f1 import f1_by_column
from polarlens.evaluation.join import CUT

# Nearest to 0.5 first, which settles ties.
GRID = np.array(sorted((step / 20 for step in range(1, 20)), key=lambda cut: abs(cut - CUT)))


def best_threshold(gold: ArrayLike, probabilities: ArrayLike) -> float:
    """The point of the 0.05 grid with the best F1."""
    predicted = np.asarray(probabilities)[:, None] >= GRID
    return float(GRID[f1_by_column(np.asarray(gold, dtype=bool)[:, None], predicted).argmax()])

"""Whether a corpus can teach a model what letter case means."""

import pandas as pd

from polarlens.corpus.labels import POLARIZATION
from polarlens.corpus.normalize import LINK, MENTION

# Among seven of POLAR's languages it is 0.62 in Hausa, and within 0.06 of zero in the rest.
MAX_CORRELATION = 0.2
MIN_SHARE_WITH_CAPITALS = 0.5


def case_misleads(posts: pd.DataFrame) -> bool:
    """A capital gives the label away, or most posts lack one, unlike those scored later."""
    texts = posts["text"].str.replace(f"{LINK}|{MENTION}", "", regex=True)
    has_capital = texts != texts.map(str.lower)
    if has_capital.mean() < MIN_SHARE_WITH_CAPITALS:
        return True
    if has_capital.all() or POLARIZATION not in posts:
        return False
    return bool(abs(has_capital.corr(posts[POLARIZATION])) > MAX_CORRELATION)

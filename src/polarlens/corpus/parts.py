"""The parts of a language's split, as the `split` stage leaves them."""

import pandas as pd

from polarlens.files import read_table

HELD_OUT = ("validation", "internal_test")
UNSEEN = (*HELD_OUT, "official_texts", "probes")


def read_parts(language: str, *parts: str) -> pd.DataFrame:
    tables = (read_table(f"data/split/{language}/{part}.csv") for part in parts)
    return pd.concat(tables, ignore_index=True)

"""Take the posts out of whatever a program passes to a detector."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

import pandas as pd

from polarlens.errors import PolarlensError
from polarlens.readers.fields import NO_FIELD, choose_fields
from polarlens.readers.records import Damage, ReadOptions

Texts: TypeAlias = Iterable[str | None] | pd.DataFrame


def as_series(texts: Texts) -> pd.Series:
    """Return the posts as strings, under the index that they came with or else numbered from 0."""
    if isinstance(texts, Mapping):
        raise PolarlensError("give the posts as a list, a Series or a DataFrame, not as a dict")
    if isinstance(texts, pd.DataFrame):
        texts = _text_column(texts)
    index = texts.index if isinstance(texts, pd.Series) else None
    several = [texts] if isinstance(texts, str | bytes) else texts
    return pd.Series(list(map(_as_text, several)), index, dtype=object)


def _as_text(value: object) -> str:
    if isinstance(value, bytes) or not pd.api.types.is_scalar(value):
        raise PolarlensError(f"a post must be a string, not {type(value).__name__}")
    return "" if pd.isna(value) else str(value)


def _text_column(table: pd.DataFrame) -> pd.Series:
    """Return a table's only column, or else the one that is named like a text."""
    if table.shape[1] <= 1:
        return table.iloc[:, 0] if table.shape[1] else pd.Series(index=table.index, dtype=str)
    table = table.rename(columns=str)
    try:
        fields = choose_fields(list(table), ReadOptions(id_field=NO_FIELD, date_field=NO_FIELD))
    except Damage:
        raise PolarlensError(
            f"which column is the text? Name it `text`, or pass it alone: {', '.join(table)}"
        ) from None
    rows = table[fields.text].itertuples(index=False)
    return pd.Series(["\n".join(filter(None, map(_as_text, row))) for row in rows], table.index)

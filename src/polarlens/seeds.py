"""Seeds and orders that stay the same when other items come or go."""

import hashlib

import pandas as pd


def derive_seed(*parts: object) -> int:
    """Hash the parts' text forms into a seed of 31 bits, which every LLM server accepts."""
    digest = hashlib.sha256("\x1f".join(map(str, parts)).encode()).digest()
    return int.from_bytes(digest[:4]) >> 1


def shuffled(posts: pd.DataFrame, *seed: object) -> pd.DataFrame:
    """Return the posts in an order that depends only on the seed and on each post's own id."""
    return posts.sort_values(
        "id", key=lambda ids: ids.map(lambda id_: derive_seed(*seed, id_)), kind="stable"
    )

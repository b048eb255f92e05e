"""Find and apply an augmentation method that a researcher has added to the study."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from inspect import signature
from typing import Any

import pandas as pd

from polarlens.errors import PolarlensError
from polarlens.synthetic.llm.client import Llm
from polarlens.synthetic.prompts import Prompts

PACKAGE = "polarlens.synthetic.methods"


@dataclass(frozen=True)
class Tools:
    """What a method gets besides the training posts."""

    labels: list[str]  # those that the model is to learn
    lexicon: dict[str, float]  # each term's PMI
    llm: Llm  # the generator, which is loaded only if it is asked
    prompts: Prompts


def find_method(name: str, settings: Mapping[str, Any]) -> Callable[..., pd.DataFrame]:
    """Return a method's function, or raise a ValueError if it cannot take these settings."""
    module = f"{PACKAGE}.{name}"
    try:
        augment: Callable[..., pd.DataFrame] = import_module(module).augment
        signature(augment).bind("posts", "tools", **settings)
    except (ImportError, AttributeError, TypeError) as error:
        raise ValueError(
            f"cannot call augment in src/{module.replace('.', '/')}.py: {error}"
        ) from None
    return augment


def apply_method(
    name: str, settings: Mapping[str, Any], real: pd.DataFrame, tools: Tools
) -> pd.DataFrame:
    """Return the posts that a method would have a model train on, each with its origin."""
    posts = find_method(name, settings)(real.copy(), tools, **settings)
    columns = ["text", *tools.labels]
    if not isinstance(posts, pd.DataFrame) or posts.empty or not set(columns) <= set(posts):
        raise PolarlensError(f"the method {name} must return a table of {', '.join(columns)}")
    if "dropped" in posts:  # as `write_posts` marks unfit replies
        posts = posts[posts["dropped"].isna()]
    blank = posts["text"].fillna("").str.strip() == ""
    if unfit := (blank | ~posts[tools.labels].isin([0, 1]).all(axis="columns")).sum():
        raise PolarlensError(f"the method {name} gave {unfit} posts no text, or no 0/1 label")
    origin = posts["text"].isin(real["text"]).map({True: "real", False: name})
    table = posts[columns].astype(dict.fromkeys(tools.labels, int)).assign(origin=origin.to_numpy())
    table.insert(0, "id", [f"{name}-{number}" for number in range(len(table))])
    return table

"""Sentences that differ only in the group they name."""

from pathlib import Path
from string import Template

import pandas as pd
from ruamel.yaml import YAML

COLUMNS = ["id", "text", "tone", "sentence", "kind", "group"]


def probe_sentences(language: str) -> pd.DataFrame:
    """Every sentence with every group. Empty for a language without a set."""
    path = Path(__file__).with_name("probe_sets") / f"{language}.yaml"
    if not path.exists():
        return pd.DataFrame(columns=COLUMNS)
    probes = YAML(typ="safe").load(path)
    rows = [
        (Template(sentence).substitute(group=group), tone, number, kind, group)
        for tone in ("neutral", "hostile")
        for number, sentence in enumerate(probes[tone])
        for kind, groups in probes["groups"].items()
        for group in groups
    ]
    return pd.DataFrame([(f"probe-{at}", *row) for at, row in enumerate(rows)], columns=COLUMNS)

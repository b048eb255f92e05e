"""Calm and polarized sentences about the same groups, to show that a mention decides nothing."""

from pathlib import Path
from string import Template

import pandas as pd
from ruamel.yaml import YAML

from polarlens.corpus.labels import POLARIZATION

GROUPS_PER_SENTENCE = 4
# Through the list of groups, so that a sentence meets groups of different kinds.
STRIDE = 9


def contrast_posts(language: str) -> pd.DataFrame:
    """Empty for a language without a set. They say nothing of types and manifestations."""
    path = Path(__file__).with_name("contrast_sets") / f"{language}.yaml"
    rows = []
    if path.exists():
        contrasts = YAML(typ="safe").load(path)
        groups = contrasts["groups"]
        sentences = [
            (s, y) for y, tone in enumerate(("calm", "polarized")) for s in contrasts[tone]
        ]
        for at in range(GROUPS_PER_SENTENCE * len(sentences)):
            sentence, label = sentences[at // GROUPS_PER_SENTENCE]
            text = Template(sentence).substitute(group=groups[at * STRIDE % len(groups)])
            rows.append((f"contrast-{at}", text[0].upper() + text[1:], label))
    posts = pd.DataFrame(rows, columns=["id", "text", POLARIZATION])
    return posts.astype({POLARIZATION: int}).assign(weight=1.0)

"""Gather a detector's training posts, contrast sentences included, and plan its encoders."""

from pathlib import Path
from string import Template

import pandas as pd
from ruamel.yaml import YAML

from polarlens.corpus.labels import POLARIZATION
from polarlens.corpus.settings import Lexicon, Mask
from polarlens.corpus.text import LINK, MENTION, bare
from polarlens.detector.remedies import apply_remedy
from polarlens.detector.settings import DetectorSettings, Plan

# Capitals correlate with the label by 0.62 in POLAR's Hausa, and by at most 0.06 in six others.
MAX_CORRELATION = 0.2
MIN_SHARE_WITH_CAPITALS = 0.5

GROUPS_PER_SENTENCE = 4
# The step through the list of groups, so that a sentence gets groups of different kinds.
STRIDE = 9


def plan_for(language: str, corpora: dict[str, pd.DataFrame], settings: DetectorSettings) -> Plan:
    misleading = any(map(case_misleads, corpora.values()))
    return Plan(
        encoders=settings.encoders_of(language),
        seeds=settings.seeds,
        remedy=settings.remedy,
        lowercase=misleading if settings.lowercase == "auto" else settings.lowercase,
    )


def gather_posts(
    corpora: dict[str, pd.DataFrame],
    labels: list[str],
    plan: Plan,
    contrasts: bool,
    lexicon: Lexicon,
    mask: Mask,
) -> pd.DataFrame:
    """Return the weighted posts as the detector reads them, blank where a corpus lacks a label."""
    parts = []
    for name, corpus in corpora.items():
        real = _as_read(corpus, plan).assign(weight=1.0)
        if POLARIZATION in labels:
            real.update(apply_remedy(plan.remedy, real.dropna(subset=POLARIZATION), lexicon, mask))
        parts.append(real.assign(corpus=name, model_written=False))
        if contrasts and POLARIZATION in labels:
            made = _as_read(contrast_posts(name), plan)
            parts.append(made.assign(corpus=name, model_written=True))
    columns = ["id", "corpus", "model_written", "text", "weight", *labels]
    return pd.concat(parts, ignore_index=True)[columns]


def _as_read(posts: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    return posts.assign(text=posts["text"].map(lambda text: bare(text, plan.lowercase)))


def case_misleads(posts: pd.DataFrame) -> bool:
    """Tell whether capitals give the label away, or most posts lack them, unlike real ones."""
    texts = posts["text"].str.replace(f"{LINK}|{MENTION}", "", regex=True)
    has_capital = texts != texts.map(str.lower)
    if has_capital.mean() < MIN_SHARE_WITH_CAPITALS:
        return True
    if has_capital.all() or POLARIZATION not in posts:
        return False
    return bool(abs(has_capital.corr(posts[POLARIZATION])) > MAX_CORRELATION)


def contrast_posts(language: str) -> pd.DataFrame:
    """Return calm and polarized sentences on the same groups, to teach that a name is no attack.

    They are labelled for polarization only. A language without a contrast set gets no rows.
    """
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

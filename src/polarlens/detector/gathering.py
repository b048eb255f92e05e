"""A detector's training posts, and the plan for its encoders."""

import pandas as pd

from polarlens.corpus.labels import POLARIZATION
from polarlens.detector.reading import Reading
from polarlens.detector.settings import Detectors, Plan
from polarlens.lexicon.settings import Lexicon, Mask
from polarlens.shortcut.contrasts import contrast_posts
from polarlens.shortcut.letter_case import case_misleads
from polarlens.shortcut.remedies import apply_remedy


def plan_for(language: str, corpora: dict[str, pd.DataFrame], settings: Detectors) -> Plan:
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
    """As the detector reads them, with a weight each. A label that a corpus lacks is blank."""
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
    return posts.assign(text=posts["text"].map(Reading(plan.lowercase)))

"""Gather a detector's posts, deal them into folds, and plan its encoders."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from polarlens.corpus.labels import LABELS, POLARIZATION, gated
from polarlens.corpus.outside import Outside
from polarlens.corpus.settings import Lexicon, Mask
from polarlens.corpus.text import STAND_INS, bare, clean_post
from polarlens.detector.remedies import apply_remedy
from polarlens.detector.settings import DetectorSettings, Plan
from polarlens.files import read_table
from polarlens.seeds import derive_seed

# Capitals correlate with the label by 0.62 in POLAR's Hausa, and by at most 0.06 in six others.
MAX_CORRELATION = 0.2
MIN_SHARE_WITH_CAPITALS = 0.5

CONTRASTS = "contrasts"
# One in so many posts from elsewhere never trains, so that calibration sees their kind too.
HOLD_OUT_EVERY = 10
# To save time, one in so many outside posts trains only before the folds part.
NOT_REPEATED_EVERY, NO_FOLD = 2, -1
# The student is calibrated on one in so many held-out posts, whose texts it does not see.
STUDENT_CHECKS_EVERY = 5


class Posts(NamedTuple):
    """A detector's posts as it reads them. `own` marks those of the corpus that it is built for."""

    train: pd.DataFrame  # with a weight, and a blank where a corpus lacks a label
    held_out: pd.DataFrame  # every own post, and the posts from elsewhere that never train
    student: pd.DataFrame  # the texts that the student learns from
    long: pd.DataFrame  # long, calm texts


def plan_for(language: str, corpora: dict[str, pd.DataFrame], settings: DetectorSettings) -> Plan:
    misleading = any(map(case_misleads, corpora.values()))
    return Plan(
        encoders=settings.encoders_of(language),
        student=settings.student_of(language),
        seeds=settings.seeds,
        folds=settings.folds,
        remedy=settings.remedy,
        lowercase=misleading if settings.lowercase == "auto" else settings.lowercase,
    )


def gather_posts(
    corpora: dict[str, pd.DataFrame],
    outside: Outside | None,
    labels: list[str],
    plan: Plan,
    settings: DetectorSettings,
    lexicon: Lexicon,
    mask: Mask,
) -> Posts:
    """Join the detector's own corpus, which comes first, with the posts from elsewhere."""
    language, outside = next(iter(corpora)), outside if settings.outside else None
    # In order of their ids, so that it makes no difference how a corpus was split before.
    parts = [p.sort_values("id").assign(corpus=name, language=name) for name, p in corpora.items()]
    if outside:
        parts.append(outside.train.assign(language=language))
    if settings.contrasts and POLARIZATION in labels:
        parts += [contrast_posts(name).assign(corpus=CONTRASTS, language=name) for name in corpora]
    posts = _as_read(pd.concat(parts, ignore_index=True), plan)
    posts = posts.reindex(columns=["id", "language", "corpus", "text", *labels])
    posts = posts.assign(own=posts["corpus"] == language, weight=1.0)

    # Copies of a text stay together, as do the two posts of a contrast, whose ids end in a tone.
    families = posts["text"].where(posts["corpus"] != CONTRASTS, posts["id"].str.rpartition("-")[0])
    draws = families.map(lambda family: derive_seed("fold", family))
    posts["fold"] = _folds(posts.drop(columns=gated(labels)).filter(["own", *labels]), draws, plan)
    spared = ~posts["corpus"].isin(corpora) & (draws % HOLD_OUT_EVERY == 0)
    train, held_out = posts[~spared].copy(), posts[posts["own"] | spared].drop(columns="weight")
    if outside:
        once = train["id"].isin(outside.train["id"].iloc[::NOT_REPEATED_EVERY])
        train.loc[once, "fold"] = NO_FOLD
    for name in corpora if POLARIZATION in labels else ():
        known = train[train["corpus"] == name].dropna(subset=POLARIZATION)
        train.update(apply_remedy(plan.remedy, known, lexicon, mask)[["text", "weight"]])

    none = posts.head(0)[["id", "text"]]
    unlabelled = outside.unlabelled.head(settings.student.outside_posts) if outside else none
    texts = pd.concat([posts.loc[~spared, ["id", "text"]], _as_read(unlabelled, plan)])
    unchecked = texts[~texts["text"].isin(student_checks(held_out)["text"])]
    return Posts(train, held_out, unchecked, _as_read(outside.long, plan) if outside else none)


def student_checks(held_out: pd.DataFrame) -> pd.DataFrame:
    """Return the held-out posts that the student has not seen, with the classes in proportion."""
    first_label = held_out.columns[held_out.columns.get_loc("text") + 1]
    own = held_out[held_out["own"]].sort_values(first_label, kind="stable")
    return pd.concat([own.iloc[::STUDENT_CHECKS_EVERY], held_out[~held_out["own"]]])


def _folds(strata: pd.DataFrame, draws: pd.Series, plan: Plan) -> pd.Series:
    """Deal the distinct draws into folds in turn, so that each fold gets its share of a stratum."""
    dealt = draws[strata.assign(draw=draws).sort_values([*strata, "draw"]).index].unique()
    return draws.map({draw: turn % plan.folds for turn, draw in enumerate(dealt)})


def _as_read(posts: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    return posts.assign(text=[bare(text, plan.lowercase) for text in posts["text"]])


def case_misleads(posts: pd.DataFrame) -> bool:
    """Tell whether capitals give the label away, or most posts lack them, unlike real ones."""
    texts = posts["text"].str.replace(STAND_INS.pattern, "", regex=True)
    has_capital = texts != texts.map(str.lower)
    if has_capital.mean() < MIN_SHARE_WITH_CAPITALS:
        return True
    if has_capital.all() or POLARIZATION not in posts:
        return False
    return bool(abs(has_capital.corr(posts[POLARIZATION])) > MAX_CORRELATION)


def contrast_posts(language: str) -> pd.DataFrame:
    """Return the model-written pairs of a calm and a polarized post that share their wording.

    They teach that neither a group's name nor an angry tone is an attack. A language without a
    contrast set gets no rows.
    """
    path = Path(__file__).with_name("contrast_sets") / f"{language}.csv"
    pairs = read_table(path).fillna("").to_dict("records") if path.exists() else []
    rows = []
    for number, pair in enumerate(pairs):
        for tone in ("calm", "polarized"):
            given = {POLARIZATION, *pair["labels"].split()} if tone == "polarized" else set()
            post = {"id": f"{language}-pair{number}-{tone}", "text": clean_post(pair[tone])}
            rows.append(post | {label: int(label in given) for label in LABELS})
    return pd.DataFrame(rows, columns=["id", "text", *LABELS]).astype(dict.fromkeys(LABELS, int))

"""The stages that generate, judge and select synthetic posts, and mix them with the real ones."""

from collections.abc import Mapping
from math import nan
from typing import Any

from pydantic import PositiveInt

from polarlens import params, paths
from polarlens.corpus.labels import POLARIZATION, SUBTASKS
from polarlens.corpus.languages import POLAR_NAMES
from polarlens.corpus.split import read_parts
from polarlens.errors import PolarlensError
from polarlens.files import read_json, read_table, write_json, write_table
from polarlens.synthetic.counterfactuals import VERSIONS, Counterfactuals, repeated_posts
from polarlens.synthetic.drafts import write_posts
from polarlens.synthetic.imported import (
    as_synthetic,
    read_counterfactuals,
    read_source,
    released_posts,
)
from polarlens.synthetic.judges import judge_posts
from polarlens.synthetic.llm.cache import read_transcript, usage
from polarlens.synthetic.llm.client import open_llm
from polarlens.synthetic.llm.request import Sampling
from polarlens.synthetic.llm.settings import LlmSettings
from polarlens.synthetic.method import Tools, apply_method
from polarlens.synthetic.prompts import Prompts
from polarlens.synthetic.selection import funnel, mix_posts, select_posts
from polarlens.synthetic.settings import (
    LLM,
    OVERSAMPLE,
    RELEASE,
    Audit,
    CounterfactualSource,
    Generator,
    Judge,
    Synthesis,
)
from polarlens.synthetic.synthesis import Synthesizer


def counterfactuals(subtask: str, language: str) -> None:
    """Write one subtask's counterfactuals of training posts."""
    source = params.read("augment.source", CounterfactualSource)
    kind = "cap" if subtask == "subtask1" else "swaps"
    count = params.read(f"augment.{kind}", PositiveInt)
    rows = 2 * VERSIONS * count if subtask == "subtask1" else count
    train, generator = read_parts(language, "train"), params.read("generator", Generator)
    transcript = paths.transcript(subtask, "generator")
    with open_llm(generator, params.read("llm", LlmSettings), transcript) as llm:
        if source == LLM:
            own = params.read(f"augment.prompts.{kind}", dict[str, str | None])
            sampling = params.read("augment.sampling", Sampling)
            planner = Counterfactuals(
                train, _pmi(), sampling, generator.seed, _prompts(language, own)
            )
            if subtask == "subtask1":
                posts = write_posts(planner.rewrites(count), llm, train)
            else:
                posts = write_posts(planner.swaps(SUBTASKS[subtask], count), llm, train)
        elif source == OVERSAMPLE:
            posts = repeated_posts(train, rows)
        else:
            posts = as_synthetic(read_counterfactuals(source, subtask).head(rows), source, train)
    write_table(posts, paths.synthetic(subtask, "generated"))


def synthesize(language: str) -> None:
    """Write one language's synthetic posts for Augment-Judge-Train."""
    settings = params.read(f"synthesize.{language}", Synthesis)
    train, generator = read_parts(language, "train"), params.read("generator", Generator)
    transcript = paths.transcript(language, "generator")
    with open_llm(generator, params.read("llm", LlmSettings), transcript) as llm:
        if settings.source == LLM:
            prompts = _prompts(language, settings.prompts.model_dump())
            drafts = Synthesizer(train, language, settings, generator.seed, prompts).plan()
            posts = write_posts(drafts, llm, train)
        elif settings.source == RELEASE:
            posts = as_synthetic(released_posts(), RELEASE, train)
        else:
            rows = read_source(language, settings.source, [POLARIZATION])
            posts = as_synthetic(rows, settings.source, train)
    write_table(posts, paths.synthetic(language, "generated"))


def judge(synthetic_set: str, language: str, judge_name: str) -> None:
    """Measure a judge on real posts, then have it score one synthetic set."""
    settings = params.read(f"judge.{judge_name}", Judge)
    generated = paths.synthetic(synthetic_set, "generated")
    posts = read_table(generated).assign(score=nan)
    if not (screened := posts["dropped"].isna()).any():
        reasons = posts["dropped"].value_counts().to_dict()
        raise PolarlensError(f"no post in {generated} passed screening: {reasons}")

    record: dict[str, Any] = {"kind": settings.kind}
    if settings.asks_an_llm:
        record["model"] = settings.model
    transcript = paths.transcript(synthetic_set, "judge")
    with open_llm(settings, params.read("llm", LlmSettings), transcript) as llm:
        if settings.kind != "none":
            real, audit = read_parts(language, "train"), params.read("judge.audit", Audit)
            prompts = _prompts(language, {settings.kind: settings.prompt})
            scores, auc, audited_posts = judge_posts(
                posts[screened], real, settings, audit, llm, prompts
            )
            posts.loc[screened, "score"] = scores.round(6)
            record |= {"auc": round(auc, 4), "audited_posts": audited_posts}
            print(f"The judge's AUC on {audited_posts} real posts is {auc:.3f}.")
    write_table(posts, paths.synthetic(synthetic_set, "judged"))
    write_json(record, paths.judge_record(synthetic_set))


def select(synthetic_set: str) -> None:
    """Apply the judge's threshold to one synthetic set, and count what became of its posts."""
    judged = read_table(paths.synthetic(synthetic_set, "judged"))
    judged_by = read_json(paths.judge_record(synthetic_set))
    unjudged = judged_by["kind"] == "none"
    threshold = None if unjudged else params.read("judge.threshold", params.Share)
    kept = select_posts(judged, threshold)
    print(f"Kept {len(kept)} of {len(judged)} synthetic posts.")
    write_table(kept, paths.synthetic(synthetic_set, "kept"))
    counts = {"judge": judged_by, "threshold": threshold, **funnel(judged, kept)}
    for role in ("generator", "judge"):
        if replies := read_transcript(paths.transcript(synthetic_set, role)):
            counts[f"{role}_usage"] = usage(replies.values())
    write_json(counts, paths.synthetic_counts(synthetic_set))


def mix(name: str, language: str, synthetic_set: str, share: str) -> None:
    """Write a model's training posts: the real ones and a share of one synthetic set."""
    real, kept = read_parts(language, "train"), read_table(paths.synthetic(synthetic_set, "kept"))
    write_table(mix_posts(real, kept, float(share)), paths.training_posts(name))


def method(name: str, subtask: str, language: str) -> None:
    """Write a model's training posts, as a method in synthetic/methods makes them."""
    settings, model = params.read(f"study.methods.{name}", dict[str, Any]), f"{name}-{subtask}"
    generator, transcript = (
        params.read("generator", Generator),
        paths.transcript(model, "generator"),
    )
    with open_llm(generator, params.read("llm", LlmSettings), transcript) as llm:
        tools = Tools(SUBTASKS[subtask], _pmi(), llm, _prompts(language, {}))
        posts = apply_method(name, settings, read_parts(language, "train"), tools)
    write_table(posts, paths.training_posts(model))


def _pmi() -> dict[str, float]:
    lexicon = read_table(paths.LEXICON)
    return dict(zip(lexicon["term"], lexicon["pmi"], strict=True))


def _prompts(language: str, own: Mapping[str, str | None]) -> Prompts:
    names = POLAR_NAMES | params.read("language_names", dict[str, str])
    return Prompts(names.get(language, language), own)

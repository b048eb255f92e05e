"""Point out a changed parameter that, given the others, has no effect."""

import subprocess
from collections.abc import Iterator
from typing import Any

from polarlens import params, paths
from polarlens.params import flatten, is_within
from polarlens.pipeline.schema import Parameters
from polarlens.synthetic.settings import LLM

Unused = tuple[str, str]  # a key or a section, and the reason


def unused_changes(parameters: Parameters, written: dict[str, Any]) -> Iterator[str]:
    """Yield a note for each value that differs from the last commit's and has no effect."""
    shown = subprocess.run(["git", "show", f"HEAD:./{paths.PARAMS}"], capture_output=True)
    if shown.returncode:
        return
    given, committed = flatten(written), flatten(params.parse(shown.stdout))
    rules = (_of_systems, _of_generation, _of_judging, _of_training)
    unused = [note for rule in rules for note in rule(parameters)]
    for key in (key for key in given if given[key] not in (None, committed.get(key))):
        plain = key.removeprefix(f"profiles.{parameters.profile}.")
        if plain != key and given.get(plain) is not None:
            yield f"{key}: {plain} wins over it"
        yield from (f"{key}: {reason}" for section, reason in unused if is_within(plain, section))


def _of_systems(parameters: Parameters) -> Iterator[Unused]:
    if not parameters.study.subtasks:
        for key in ("study.methods", "augment", "judge.counterfactuals", "training.study"):
            yield key, "the study has no subtask"
    for language in parameters.synthesize.keys() - {*parameters.ajt.languages, params.DEFAULT}:
        for section in params.BY_LANGUAGE:
            yield f"{section}.{language}", f"{language} is not in ajt.languages"


def _of_generation(parameters: Parameters) -> Iterator[Unused]:
    if not (parameters.generates or parameters.study.methods):
        yield "generator", "no source is llm"
    for section, source in parameters.sources.items():
        if source != LLM:
            for key in ("hard_negatives", "mimicry", "oversample", "sampling", "prompts"):
                yield f"{section}.{key}", f"the source is {source}"


def _of_judging(parameters: Parameters) -> Iterator[Unused]:
    judges = parameters.judges
    for section, judge in judges.items():
        keys = [] if judge.asks_an_llm else ["model", "server", "prompt"]
        if judge.kind != "rubric":
            for key in ("temperature", *keys):
                yield f"{section}.{key}", f"the kind is {judge.kind}"
    kinds = {judge.kind for judge in judges.values()}
    if kinds == {"none"}:
        yield from ((f"judge.{key}", "no set is judged") for key in ("threshold", "audit"))
    elif kinds <= {"none", "classifier"}:
        yield "judge.audit.posts", "a classifier is measured on all training posts"


def _of_training(parameters: Parameters) -> Iterator[Unused]:
    in_use = {"study", *(member.recipe for member in parameters.members.values())}
    for recipe in set(parameters.recipes) - in_use:
        yield f"training.{recipe}", "no member has this recipe"
    detector, starts = parameters.detector, parameters.detector.student.start
    used = {name for code in parameters.languages for name in detector.encoders_of(code)}
    used |= {starts.get(code, starts[params.DEFAULT]) for code in parameters.languages}
    for encoder in detector.encoders.keys() - used:
        yield f"detector.encoders.{encoder}", "no language uses it"

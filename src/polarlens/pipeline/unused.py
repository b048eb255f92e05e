"""Point out a changed parameter that, given the others, has no effect."""

import subprocess
from collections.abc import Iterator
from typing import Any

from polarlens import params, paths
from polarlens.params import flatten, is_within
from polarlens.pipeline.schema import Parameters
from polarlens.synthetic.settings import LLM, Judge

Unused = tuple[str, str]  # a key or a section, and the reason


def unused_changes(parameters: Parameters, written: dict[str, Any]) -> Iterator[str]:
    """Yield a note for each value that differs from the last commit's and has no effect."""
    shown = subprocess.run(["git", "show", f"HEAD:./{paths.PARAMS}"], capture_output=True)
    if shown.returncode:
        return
    given, committed = flatten(written), flatten(params.parse(shown.stdout))
    unused = [*_of_generation(parameters), *_of_judging(parameters), *_of_training(parameters)]
    for key in (key for key in given if given[key] not in (None, committed.get(key))):
        plain = key.removeprefix(f"profiles.{parameters.profile}.")
        if plain != key and given[plain] is not None:
            yield f"{key}: {plain} wins over it"
        yield from (f"{key}: {reason}" for section, reason in unused if is_within(plain, section))


def _of_generation(parameters: Parameters) -> Iterator[Unused]:
    if not parameters.generates:
        yield "generator", "no source is llm"
    if parameters.augment.source != LLM:
        yield "augment.sampling", f"the source is {parameters.augment.source}"
    for language, synthesis in parameters.synthesize:
        if synthesis.source != LLM:
            for key in ("hard_negatives", "mimicry", "oversample", "sampling"):
                yield f"synthesize.{language}.{key}", f"the source is {synthesis.source}"


def _of_judging(parameters: Parameters) -> Iterator[Unused]:
    judges = {name: judge for name, judge in parameters.judge if isinstance(judge, Judge)}
    for name, judge in judges.items():
        keys = ["temperature"] if judge.asks_an_llm else ["temperature", "model", "server"]
        if judge.kind != "rubric":
            yield from ((f"judge.{name}.{key}", f"the kind is {judge.kind}") for key in keys)
    kinds = {judge.kind for judge in judges.values()}
    if kinds == {"none"}:
        yield from ((f"judge.{key}", "no set is judged") for key in ("threshold", "audit"))
    elif kinds <= {"none", "classifier"}:
        yield "judge.audit.posts", "a classifier is measured on all training posts"


def _of_training(parameters: Parameters) -> Iterator[Unused]:
    in_use = {"study", *(member.recipe for member in parameters.members.values())}
    for recipe in set(parameters.recipes) - in_use:
        yield f"training.{recipe}", "no member has this recipe"
    used = {name for code in parameters.languages for name in parameters.detector.encoders_of(code)}
    for encoder in parameters.detector.encoders.keys() - used:
        yield f"detector.encoders.{encoder}", "no language uses it"

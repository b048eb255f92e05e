"""Parameters that have a value but, given the others, no effect."""

from collections.abc import Iterator
from typing import Any

from polarlens.augmentation.settings import LLM
from polarlens.configuration.schema import Parameters
from polarlens.judging.settings import Judge
from polarlens.trees import flatten


def unused_parameters(parameters: Parameters, written: dict[str, Any]) -> Iterator[str]:
    yield from _of_generation(parameters)
    yield from _of_judging(parameters)
    in_use = {"study", *(member.recipe for member in parameters.members.values())}
    for recipe in set(parameters.recipes) - in_use:
        yield f"training.{recipe}: no member has this recipe"
    used = {name for code in parameters.languages for name in parameters.detector.encoders_of(code)}
    for encoder in parameters.detector.encoders.keys() - used:
        yield f"detector.encoders.{encoder}: no language uses it"
    given = flatten(written)
    for key in flatten(written["profiles"][parameters.profile]):
        if given[key] is not None:
            yield f"profiles.{parameters.profile}.{key}: {key} wins over it"


def _of_generation(parameters: Parameters) -> Iterator[str]:
    if not parameters.generates:
        yield "generator: no source is llm"
    if parameters.augment.source != LLM:
        yield f"augment.sampling: the source is {parameters.augment.source}"
    for language, synthesis in parameters.synthesize:
        if synthesis.source != LLM:
            keys = "{hard_negatives,mimicry,oversample,sampling}"
            yield f"synthesize.{language}.{keys}: the source is {synthesis.source}"


def _of_judging(parameters: Parameters) -> Iterator[str]:
    judges = {name: judge for name, judge in parameters.judge if isinstance(judge, Judge)}
    for name, judge in judges.items():
        if judge.model is not None and not judge.asks_an_llm:
            yield f"judge.{name}.model: the kind is {judge.kind}"
        if judge.server is not None and not judge.asks_an_llm:
            yield f"judge.{name}.server: the kind is {judge.kind}"
        if judge.temperature is not None and judge.kind != "rubric":
            yield f"judge.{name}.temperature: the kind is {judge.kind}"
    kinds = {judge.kind for judge in judges.values()}
    if kinds == {"none"}:
        yield "judge.{threshold,audit}: no set is judged"
    elif kinds <= {"none", "classifier"}:
        yield "judge.audit.posts: a classifier is measured on all training posts"

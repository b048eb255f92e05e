"""All of params.yaml, as the active profile sees it, and the rules that span its sections."""

from collections.abc import Iterator
from typing import Any, Self

from pydantic import ConfigDict, PositiveInt, field_validator, model_validator

from polarlens import paths
from polarlens.corpus.download import polar_languages
from polarlens.corpus.settings import PAPERS_LANGUAGES, Corpus, Lexicon, Mask, Split
from polarlens.detector.settings import ANY_LANGUAGE, CrossValidation, DetectorSettings
from polarlens.evaluation.ensemble import Ensemble, Members, Name
from polarlens.params import Seed, Settings, Share, flatten, is_within
from polarlens.synthetic.llm.request import Sampling
from polarlens.synthetic.llm.settings import IN_PROCESS, LlmSettings, Role
from polarlens.synthetic.settings import (
    LLM,
    RELEASE,
    Audit,
    CounterfactualSource,
    Generator,
    Judge,
    Synthesis,
)
from polarlens.transformer.training.settings import Recipe


class Augment(Settings):
    source: CounterfactualSource
    cap: PositiveInt
    swaps: PositiveInt
    sampling: Sampling


class Syntheses(Settings):
    eng: Synthesis
    hau: Synthesis


class Judges(Settings):
    threshold: Share
    audit: Audit
    counterfactuals: Judge
    eng: Judge
    hau: Judge


class Recipes(Settings):
    """The `training` section. Any further key is a recipe that members can name."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Recipe]
    seed: Seed
    study: Recipe


class Ensembles(Settings):
    eng: Ensemble
    hau: Ensemble


class Parameters(Settings):
    profile: str
    languages: list[Name]
    corpus: Corpus
    split: Split
    lexicon: Lexicon
    mask: Mask
    llm: LlmSettings
    generator: Generator
    augment: Augment
    synthesize: Syntheses
    judge: Judges
    training: Recipes
    members: Members
    ensemble: Ensembles
    detector: DetectorSettings
    crossvalidation: CrossValidation

    @property
    def recipes(self) -> list[str]:
        return [name for name, value in self.training if isinstance(value, Recipe)]

    @property
    def generates(self) -> bool:
        return LLM in (self.augment.source, *(synthesis.source for _, synthesis in self.synthesize))

    @property
    def llm_roles(self) -> dict[str, Role]:
        """The LLM roles that some stage will call, by their key in params.yaml."""
        judges = {f"judge.{n}": j for n, j in self.judge if isinstance(j, Judge) and j.asks_an_llm}
        return {"generator": self.generator, **judges} if self.generates else dict(judges)

    @field_validator("languages")
    @classmethod
    def _can_be_had(cls, languages: list[str]) -> list[str]:
        for name in languages:
            own = paths.own_corpus(name)
            if name in polar_languages() and own.exists():
                raise ValueError(f"{own} has the name of a POLAR language; rename it")
            if name not in polar_languages() and not own.exists():
                raise ValueError(f"there is no {own}, and POLAR has {', '.join(polar_languages())}")
        if not set(PAPERS_LANGUAGES) <= set(languages):
            raise ValueError("the papers' systems need eng and hau")
        return languages

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if faults := [*self._source_faults(), *self._member_faults(), *self._detector_faults()]:
            raise ValueError("\n  ".join(faults))
        return self

    def _detector_faults(self) -> Iterator[str]:
        detector = self.detector
        named = {"use": detector.use, "train_with": detector.train_with}
        for key, names in (named | {"student.start": detector.student.start}).items():
            for name in set(names) - {*self.languages, ANY_LANGUAGE}:
                yield f"detector.{key}: {name} is not in languages"

    def _source_faults(self) -> Iterator[str]:
        published = set(self.languages) & set(polar_languages())
        if self.corpus.source == "sample" and published != set(PAPERS_LANGUAGES):
            yield "languages: the bundled sample has only eng and hau"
        if self.generates and self.generator.model is None:
            yield "generator.model: a source is llm, so it must name a model"
        servers = [IN_PROCESS, *self.llm.servers]
        for key, role in self.llm_roles.items():
            if role.server not in (None, *servers):
                yield f"{key}.server: must be one of {', '.join(servers)} (got {role.server!r})"
        if self.synthesize.eng.source == RELEASE:
            yield f"synthesize.eng.source: {RELEASE} is for Hausa only"
        if self.synthesize.hau.source == RELEASE and self.ensemble.hau.weights == "validation":
            yield (
                f"ensemble.hau.weights: the posts of {RELEASE} were generated from validation "
                "posts too, so validation cannot weigh the members; give fixed weights"
            )

    def _member_faults(self) -> Iterator[str]:
        for name, member in self.members.items():
            if member.recipe not in self.recipes:
                yield f"members.{name}.recipe: there is no training.{member.recipe}"
        for language, ensemble in self.ensemble:
            names = {name for name, member in self.members.items() if member.language == language}
            if not names:
                yield f"members: none has the language {language}"
            elif ensemble.weights != "validation":
                for name in sorted(names ^ ensemble.weights.keys()):
                    fault = "this member needs a weight" if name in names else "no such member"
                    yield f"ensemble.{language}.weights.{name}: {fault}"


def profile_faults(written: dict[str, Any]) -> Iterator[str]:
    """Name the keys of every profile, not only the active one, that are no parameter."""
    declared = flatten(written)
    for name, profile in written["profiles"].items():
        for key in flatten(profile):
            # A null may stand for a whole section, as an adapter's does.
            if not any(is_within(key, known) for known in declared):
                yield f"profiles.{name}.{key}: no such parameter"

"""All of params.yaml, as the active profile sees it, and the rules that span its sections."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from polarlens import paths
from polarlens.corpus.labels import SUBTASKS
from polarlens.corpus.languages import IN_THE_SAMPLE, POLAR_NAMES, WITHOUT_SUBTASK3
from polarlens.corpus.settings import Corpus, Lexicon, Mask, Split
from polarlens.detector.settings import CrossValidation, DetectorSettings
from polarlens.evaluation.ensemble import Ensemble, Member, Name
from polarlens.experiments.settings import Ajt, Study
from polarlens.params import DEFAULT, Seed, Settings, Share, flatten, is_within
from polarlens.readers.posts import read_csv
from polarlens.readers.records import named_faults
from polarlens.synthetic.llm.settings import IN_PROCESS, LlmSettings, Role
from polarlens.synthetic.method import find_method
from polarlens.synthetic.settings import (
    LLM,
    RELEASE,
    RELEASE_LANGUAGE,
    Audit,
    Augment,
    Generator,
    Judge,
    Synthesis,
)
from polarlens.transformer.training.settings import Recipe


class Judges(Settings):
    """The `judge` section. Any further key is the judge of a language, or the default one."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Judge]
    threshold: Share
    audit: Audit
    counterfactuals: Judge


class Recipes(Settings):
    """The `training` section. Any further key is a recipe that members can name."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Recipe]
    seed: Seed
    study: Recipe


class Parameters(Settings):
    profile: str
    languages: Annotated[list[Name], Field(min_length=1)]
    language_names: dict[str, str]
    study: Study
    ajt: Ajt
    corpus: Corpus
    split: Split
    lexicon: Lexicon
    mask: Mask
    llm: LlmSettings
    generator: Generator
    augment: Augment
    synthesize: dict[str, Synthesis]
    judge: Judges
    training: Recipes
    members: dict[Name, Member] = Field(default_factory=dict)
    ensemble: dict[str, Ensemble]
    detector: DetectorSettings
    crossvalidation: CrossValidation

    @property
    def recipes(self) -> list[str]:
        return [name for name, value in self.training if isinstance(value, Recipe)]

    @property
    def sources(self) -> dict[str, str]:
        """The sources of the synthetic sets in use, by their section of params.yaml."""
        sources = {
            f"synthesize.{name}": self.synthesize[name].source for name in self.ajt.languages
        }
        return ({"augment": self.augment.source} if self.study.subtasks else {}) | sources

    @property
    def judges(self) -> dict[str, Judge]:
        """The judges in use, by their key in params.yaml."""
        names = ["counterfactuals"] if self.study.subtasks else []
        return {f"judge.{name}": getattr(self.judge, name) for name in names + self.ajt.languages}

    @property
    def generates(self) -> bool:
        return LLM in self.sources.values()

    @property
    def llm_roles(self) -> dict[str, Role]:
        """The LLM roles that some stage will call, by their key in params.yaml."""
        judges = {key: judge for key, judge in self.judges.items() if judge.asks_an_llm}
        return {"generator": self.generator, **judges} if self.generates else dict(judges)

    @field_validator("languages")
    @classmethod
    def _can_be_had(cls, languages: list[str]) -> list[str]:
        for name in languages:
            own = paths.own_corpus(name)
            if name in POLAR_NAMES and own.exists():
                raise ValueError(f"{own} has the name of a POLAR language; rename it")
            if name not in POLAR_NAMES and not own.exists():
                raise ValueError(f"there is no {own}, and POLAR has {', '.join(POLAR_NAMES)}")
        return languages

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        faults = list(self._language_faults())
        # The other rules take the languages for granted.
        if faults := faults or [
            *self._study_faults(),
            *self._source_faults(),
            *self._member_faults(),
        ]:
            raise ValueError("\n  ".join(faults))
        return self

    def _language_faults(self) -> Iterator[str]:
        used = {
            "study.language": [self.study.language],
            "ajt.languages": self.ajt.languages,
            "detector.train_with": self.detector.train_with,
        }
        for key, names in used.items():
            for name in sorted(set(names) - set(self.languages)):
                yield f"{key}: {name} is not in languages"
            if len(set(names)) < len(names):
                yield f"{key}: a language is named twice"
        members = self.members.items()
        if idle := [name for name, member in members if member.language not in self.ajt.languages]:
            way = "-S '~members'" if len(idle) == len(members) else "-S '~members.NAME' for each"
            yield f"members: {', '.join(idle)} are for none of ajt.languages; remove them ({way})"
        # A language that is left out may keep its settings.
        sections: dict[str, Iterable[str]] = {
            "language_names": self.language_names,
            "synthesize": self.synthesize,
            "judge": self.judge.model_extra or {},
            "ensemble": self.ensemble,
            "detector.use": self.detector.use,
            "detector.student.start": self.detector.student.start,
        }
        for key, section in sections.items():
            for name in sorted(set(section) - {*self.languages, *POLAR_NAMES, DEFAULT}):
                yield f"{key}.{name}: no such parameter, and {name} is not in languages"
        published = set(self.languages) & set(POLAR_NAMES)
        if self.corpus.source == "sample" and not published <= set(IN_THE_SAMPLE):
            yield f"languages: the bundled sample has only {' and '.join(IN_THE_SAMPLE)}"

    def _study_faults(self) -> Iterator[str]:
        language = self.study.language
        for subtask in sorted(self.study.subtasks.keys() - _subtasks_of(language)):
            key = f"study.subtasks.{subtask}"
            yield f"{key}: {language} has no labels for it; remove it (-S '~{key}')"
        for name, settings in self.study.methods.items():
            try:
                find_method(name, settings)
            except ValueError as error:
                yield f"study.methods.{name}: {error}"

    def _source_faults(self) -> Iterator[str]:
        if self.generates and self.generator.model is None:
            yield "generator.model: a source is llm, so it must name a model"
        servers = [IN_PROCESS, *self.llm.servers]
        for key, role in self.llm_roles.items():
            if role.server not in (None, *servers):
                yield f"{key}.server: must be one of {', '.join(servers)} (got {role.server!r})"
        languages = [self.study.language] * bool(self.study.subtasks) + self.ajt.languages
        sets = zip(languages, self.sources.values(), self.judges.values(), strict=True)
        for language, source, judge in sets:
            prompted = source == LLM or judge.asks_an_llm
            if prompted and language not in POLAR_NAMES | self.language_names:
                key = f"language_names.{language}"
                yield f"{key}: prompts must name its language (-S '+{key}=German')"
            if source == RELEASE and language != RELEASE_LANGUAGE:
                yield f"synthesize.{language}.source: {RELEASE} is for Hausa only"
            elif source == RELEASE and self.ensemble[language].weights == "validation":
                yield (
                    f"ensemble.{language}.weights: the posts of {RELEASE} were generated from "
                    "validation posts too, so those cannot weigh the members; give fixed weights"
                )

    def _member_faults(self) -> Iterator[str]:
        for name, member in self.members.items():
            if member.recipe not in self.recipes:
                yield f"members.{name}.recipe: there is no training.{member.recipe}"
        for language in self.ajt.languages:
            names = {name for name, member in self.members.items() if member.language == language}
            if not names:
                yield f"members: none has the language {language}, which is in ajt.languages"
            elif (weights := self.ensemble[language].weights) != "validation":
                for name in sorted(names ^ weights.keys()):
                    fault = "this member needs a weight" if name in names else "no such member"
                    yield f"ensemble.{language}.weights.{name}: {fault}"


def _subtasks_of(language: str) -> set[str]:
    if language in POLAR_NAMES:
        return set(SUBTASKS) - ({"subtask3"} if language in WITHOUT_SUBTASK3 else set())
    path = paths.own_corpus(language)
    with named_faults(str(path)):
        columns = read_csv(path.read_bytes(), "text", str(path))[0].cells
    return {subtask for subtask, labels in SUBTASKS.items() if set(labels) <= set(columns)}


def profile_faults(written: dict[str, Any]) -> Iterator[str]:
    """Name the keys of every profile, not only the active one, that are no parameter."""
    declared = flatten(written)
    for name, profile in written["profiles"].items():
        for key in flatten(profile):
            # A null may stand for a whole section, as an adapter's does.
            if not any(is_within(key, known) for known in declared):
                yield f"profiles.{name}.{key}: no such parameter"

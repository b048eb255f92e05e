"""List the models and servers that a run needs, so that preflight reruns only if they change."""

from collections.abc import Iterator
from typing import Literal

from polarlens.params import Settings
from polarlens.pipeline.schema import Parameters
from polarlens.synthetic.llm.request import Sampling
from polarlens.synthetic.llm.settings import Role, Server
from polarlens.synthetic.settings import LLM, Judge, rating_sampling
from polarlens.transformer.training.settings import Tuning

Work = Literal["fine-tuning", "LoRA", "QLoRA", "writing", "rating", "log-odds"]


class Need(Settings):
    model: str
    work: Work
    server: Server | None = None
    sampling: Sampling | None = None  # what the server will be sent
    processes: int = 1
    layers: int | None = None  # how many are fine-tuned, unless all are


def needs_of(parameters: Parameters) -> list[Need]:
    needs = [
        Need(model=str(role.model), work=work, server=server, sampling=sampling if server else None)
        for role in parameters.llm_roles.values()
        for server in [parameters.llm.server_of(role)]
        for work, sampling in _requests(role, parameters)
    ]
    study = ["study"] if parameters.study.subtasks else []
    for name in [*study, *(member.recipe for member in parameters.members.values())]:
        recipe = getattr(parameters.training, name)
        needs.append(_training(recipe, processes=recipe.processes))
    detector = parameters.detector
    for language in parameters.languages:
        needs += map(_training, detector.encoders_of(language).values())
        needs.append(_training(detector.student_of(language), depth=detector.student.layers))
    return list({need.model_dump_json(): need for need in needs}.values())


def _requests(role: Role, parameters: Parameters) -> Iterator[tuple[Work, Sampling | None]]:
    """Yield each kind of request that a role will get, with its sampling parameters."""
    if not isinstance(role, Judge):
        for key, source in parameters.sources.items():
            if source == LLM:
                language = key.partition(".")[2]
                section = parameters.synthesize[language] if language else parameters.augment
                yield "writing", section.sampling
    elif role.kind == "rubric":
        yield "rating", rating_sampling(role.temperature or 0.0)
    else:
        yield "log-odds", None


def _training(tuning: Tuning, processes: int = 1, depth: int | None = None) -> Need:
    """Return what a recipe needs. `depth` is the number of layers that its model is cut to."""
    if tuning.adapter:
        work: Work = "QLoRA" if tuning.quantized else "LoRA"
        return Need(model=tuning.model, work=work, processes=processes)
    layers = min((n for n in (tuning.top_layers, depth) if isinstance(n, int)), default=None)
    return Need(model=tuning.model, work="fine-tuning", processes=processes, layers=layers)

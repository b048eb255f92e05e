"""List the models and servers that a run needs, so that preflight reruns only if they change."""

from typing import Literal

from polarlens.params import Settings
from polarlens.pipeline.schema import Parameters
from polarlens.synthetic.llm.settings import Server

Work = Literal["fine-tuning", "QLoRA", "writing", "log-odds"]


class Need(Settings):
    model: str
    work: Work
    server: Server | None = None
    processes: int = 1


def needs_of(parameters: Parameters) -> list[Need]:
    needs = [
        Need(
            model=str(role.model),
            work="log-odds" if getattr(role, "kind", None) == "yes_no" else "writing",
            server=parameters.llm.server_of(role),
        )
        for role in parameters.llm_roles.values()
    ]
    for name in ["study", *(member.recipe for member in parameters.members.values())]:
        recipe = getattr(parameters.training, name)
        work: Work = "QLoRA" if recipe.adapter else "fine-tuning"
        needs.append(Need(model=recipe.model, work=work, processes=recipe.processes))
    for language in parameters.languages:
        detector = parameters.detector
        encoders = [*detector.encoders_of(language).values(), detector.student_of(language)]
        needs += [Need(model=encoder.model, work="fine-tuning") for encoder in encoders]
    return list({need.model_dump_json(): need for need in needs}.values())

"""Measure polarlens beside its peers, into results/benchmark: `bench.py [PART ...]`.

Each contender's process imports this file too, so the parts import what they need themselves.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmark.measure import Figures, apart
from machine import describe_machine
from polarlens import params, paths
from polarlens.corpus.labels import LABELS, POLARIZATION
from polarlens.files import write_json

DETECTOR = paths.model("detector", "eng")


def training() -> Figures:
    from benchmark.training import speed

    return {"rows": speed(_base_recipe())}


def quality() -> Figures:
    from benchmark.training import quality

    return {"rows": quality(_base_recipe(), seeds=3)}


def scoring() -> Figures:
    from benchmark.scoring import speed, start_up

    return {"rows": speed(DETECTOR), "seconds": start_up(DETECTOR)}


def large() -> Figures:
    from benchmark.scoring import large_file

    return {"rows": [], "large_file": large_file(DETECTOR)}


def qlora() -> Figures:
    from benchmark.training import largest_steps
    from polarlens.detector.settings import Encoder
    from polarlens.transformer.training.settings import Recipe

    paper = _profile("paper")
    member, decoder = paper["training"]["lora"], paper["detector"]["encoders"]["decoder"]
    runs = [(Recipe(**member), [POLARIZATION]), (Encoder(**decoder), LABELS)]
    return {"rows": [], "qlora": [apart(largest_steps, *run) for run in runs]}


def llm() -> Figures:
    from benchmark.llm import speed
    from polarlens.synthetic.settings import Audit, Synthesis

    synthesis, audit = params.read("synthesize.eng", Synthesis), params.read("judge.audit", Audit)
    return {"rows": speed(params.read("generator.model", str), synthesis, audit)}


def repro() -> Figures:
    from benchmark.pipeline import whole_run

    return {"rows": [], "whole_run": whole_run()}


def _base_recipe() -> Any:
    """Return the nine models' recipe in the profile `base`, whichever profile is active."""
    from polarlens.transformer.training.settings import Recipe

    return Recipe(**_profile("base")["training"]["study"])


def _profile(name: str) -> dict[str, Any]:
    return params.resolved(params.as_written() | {"profile": name})


PARTS: dict[str, Callable[[], Figures]] = {
    part.__name__: part for part in (training, scoring, large, qlora, llm, quality, repro)
}


def main(*parts: str) -> None:
    if not set(parts) <= set(PARTS):
        sys.exit(f"PART must be among {', '.join(PARTS)}.")
    import torch

    from polarlens.experiments.page import as_markdown
    from results_page.benchmark import benchmark_section

    folder, records = Path("results/benchmark", "cuda" if torch.cuda.is_available() else "cpu"), []
    for part in parts or ("training", "scoring", "llm"):
        context = {"command": f"make bench PART={part}", "profile": params.read("profile", str)}
        records.append(context | {"machine": describe_machine()} | PARTS[part]())
        write_json(records[-1], folder / f"{part}.json")
    print(as_markdown("Benchmark", [], [benchmark_section(folder.name, records)]))


if __name__ == "__main__":
    main(*sys.argv[1:])

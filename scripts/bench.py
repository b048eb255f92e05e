"""Measure polarlens beside its peers, into results/benchmark: `bench.py [PART ...]`.

Each contender's process imports this file too, so the parts import what they need themselves.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmark.measure import Figures
from machine import describe_machine
from polarlens import params, paths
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

    return Recipe(**params.resolved(params.as_written() | {"profile": "base"})["training"]["study"])


PARTS: dict[str, Callable[[], Figures]] = {
    part.__name__: part for part in (training, scoring, llm, quality, repro)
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

"""The last stages, which show the results: the report, and MLflow."""

import os
import sys

from polarlens import params, paths
from polarlens.corpus.settings import Corpus, Lexicon
from polarlens.errors import PolarlensError
from polarlens.experiments.diagnostics import calibration, mistakes, shortcuts, synthetic_sets
from polarlens.experiments.page import as_html, as_latex, as_markdown
from polarlens.experiments.results import SAMPLE_WARNING, read_results, whole_systems
from polarlens.experiments.standings import comparisons, real_posts, standings
from polarlens.files import write_text

FORMATS = {"html": as_html, "md": as_markdown, "tex": as_latex}


def report() -> None:
    """Write the report: one offline page, and its tables as Markdown and LaTeX."""
    results = read_results(params.read("languages", list[str]))
    systems = whole_systems(results.values())
    sections = [
        standings(systems),
        comparisons(results),
        real_posts(systems),
        shortcuts(systems, params.read("lexicon", Lexicon)),
        synthetic_sets(),
        calibration(systems),
        mistakes(result for result in systems if result.system == "detector"),
    ]
    notes = [
        f"Profile {params.read('profile', str)}. plain, masked and augmented are the "
        "counterfactual study's models, ajt is the Augment-Judge-Train ensemble, and detector is "
        "polarlens's own. The posts are those of POLAR (Naseem et al., 2026), or of the user's "
        "own corpora."
    ]
    if params.read("corpus", Corpus).source == "sample":
        notes.insert(0, SAMPLE_WARNING)
    for suffix, render in FORMATS.items():
        write_text(render("polarlens report", notes, sections), paths.report(suffix))


def track() -> None:
    """Log the pipeline's parameters, curves and scores to MLflow."""
    from polarlens.pipeline import tracking  # it imports MLflow, which takes seconds

    tracking.enqueue(tracking.finished_runs(params.resolved()))
    try:
        print(f"Logged {tracking.log_waiting()} new runs to MLflow.")
    except PolarlensError as error:
        if "DVC_STAGE" not in os.environ:
            raise
        # If the stage failed, DVC would throw away an experiment and all of its training.
        print(f"WARNING: {error}", file=sys.stderr)

"""The last stages, which show the results: the report, and MLflow."""

import os

from polarlens import params, paths
from polarlens.corpus.settings import Corpus, Lexicon
from polarlens.errors import PolarlensError
from polarlens.experiments.diagnostics import calibration, mistakes, shortcuts, synthetic_sets
from polarlens.experiments.page import as_html, as_latex, as_markdown
from polarlens.experiments.results import SAMPLE_WARNING, read_results, whole_systems
from polarlens.experiments.standings import comparisons, real_posts, standings
from polarlens.files import read_json, write_text
from polarlens.pipeline.tracking import sender
from polarlens.pipeline.tracking.lineage import out_of_date, read_lineage
from polarlens.pipeline.tracking.live import not_logged, only_warning
from polarlens.pipeline.tracking.runs import enqueue_results

FORMATS = {"html": as_html, "md": as_markdown, "tex": as_latex}
PATIENCE_SECONDS = 30  # for which a run of the pipeline waits for MLflow at its end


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
    sections = [section for section in sections if section.rows]
    if params.read("corpus", Corpus).source == "sample":
        notes.insert(0, SAMPLE_WARNING)
    for suffix, render in FORMATS.items():
        write_text(render("polarlens report", notes, sections), paths.report(suffix))


def track() -> None:
    """Log all models that MLflow lacks, and a parent run with the report."""
    if "DVC_STAGE" in os.environ:
        with only_warning():
            enqueue_results(read_lineage(), params.resolved(), stale=set())
            sender.flush(PATIENCE_SECONDS)
            print("MLflow has all runs.")
        return
    try:
        _track_by_hand()
    except Exception as error:
        raise PolarlensError(not_logged(error)) from None


def _track_by_hand() -> None:
    """Log what is up to date. The files can be of different runs, and params.yaml newer still."""
    try:
        lineage, parameters = read_lineage(), read_json(paths.RESOLVED_PARAMS)
        if left_out := enqueue_results(lineage, parameters, out_of_date(lineage.stages)):
            print(f"Left out until `dvc pull` or `dvc repro`: {', '.join(left_out)}.")
    finally:  # what was waiting needs none of the files
        print(f"Logged {sender.flush()} new runs to MLflow.")

"""Write the report: one offline page, and its tables as Markdown and LaTeX."""

from polarlens import params
from polarlens.corpus.settings import Corpus
from polarlens.evaluation.entries import SAMPLE_WARNING, read_entries
from polarlens.files import write_text
from polarlens.lexicon.settings import Lexicon
from polarlens.report.calibration import calibration
from polarlens.report.comparisons import comparisons
from polarlens.report.mistakes import mistakes
from polarlens.report.page import as_html, as_latex, as_markdown
from polarlens.report.shortcuts import shortcuts
from polarlens.report.standings import standings
from polarlens.report.synthetic import synthetic_sets

FORMATS = {"html": as_html, "md": as_markdown, "tex": as_latex}


def main() -> None:
    entries = read_entries(params.read("languages", list[str]))
    systems = [entry for entry in entries.values() if entry.system != "member"]
    systems.sort(key=lambda entry: entry.language)
    sections = [
        standings(systems),
        comparisons(entries),
        shortcuts(systems, params.read("lexicon", Lexicon)),
        synthetic_sets(),
        calibration(systems),
        mistakes(entry for entry in systems if entry.system == "detector"),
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
        write_text(render("polarlens report", notes, sections), f"reports/report.{suffix}")

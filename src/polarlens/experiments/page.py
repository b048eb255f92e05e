"""Sections of tables and charts, as HTML, Markdown and LaTeX."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from jinja2 import Template

from polarlens.evaluation.statistics import wilson
from polarlens.files import write_text

BLANK = "-"


@dataclass(frozen=True)
class Section:
    title: str
    note: str
    rows: list[dict[str, object]]
    chart: str = ""  # SVG

    @property
    def table(self) -> pd.DataFrame:
        return _table(self.rows)


def as_html(title: str, notes: Sequence[str], sections: Sequence[Section]) -> str:
    source = Path(__file__).with_name("page.html.jinja").read_text(encoding="utf-8")
    template = Template(source, autoescape=True, trim_blocks=True, keep_trailing_newline=True)
    return template.render(title=title, notes=notes, sections=sections)


def as_markdown(title: str, notes: Sequence[str], sections: Sequence[Section]) -> str:
    return "\n\n".join([f"# {title}", *notes, *(f"#{_markdown(s)}" for s in sections)]) + "\n"


def write_results(section: Section, path: Path) -> None:
    """Write and print, as Markdown, the single table of a study run outside the pipeline."""
    write_text(_markdown(section) + "\n", path)
    print(_markdown(section))


def _markdown(section: Section) -> str:
    return f"# {section.title}\n\n{section.note}\n\n{markdown_table(section.rows)}"


def markdown_table(rows: list[dict[str, object]]) -> str:
    table = _table(rows).replace(r"([|<*\\])", r"\\\1", regex=True)
    lines = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _table(rows: list[dict[str, object]]) -> pd.DataFrame:
    return pd.DataFrame(rows, dtype=object).fillna(BLANK).astype(str)


def as_latex(title: str, notes: Sequence[str], sections: Sequence[Section]) -> str:
    blocks = ["\n".join(f"% {line}" for line in [f"{title}. The tables need booktabs.", *notes])]
    for section in sections:
        table = section.table.to_latex(index=False, escape=True, caption=section.title)
        blocks.append(f"% {section.note}\n{table}")
    return "\n\n".join(blocks)


def share(verdicts: pd.Series) -> str:
    if verdicts.empty:
        return BLANK
    value, low, high = wilson(verdicts.mean(), len(verdicts))
    return f"{value:.1%} ({low:.0%} to {high:.0%}) of {len(verdicts)}"

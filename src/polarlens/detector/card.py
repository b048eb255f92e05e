"""The model card in a detector's folder."""

from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, Template

from polarlens.files import write_text


def write_card(record: dict[str, Any], folder: Path) -> None:
    text = Path(__file__).with_name("card.md.jinja").read_text(encoding="utf-8")
    template = Template(
        text, trim_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined
    )
    write_text(template.render(record), folder / "README.md")

"""The `polarlens` command. Each command imports what it needs, so that `--help` is quick."""

import io
import sys

import typer

from polarlens.cli.competition import score, submit
from polarlens.cli.predict import explain, predict
from polarlens.cli.summarize import sample, summarize
from polarlens.cli.train import train
from polarlens.environment import set_library_defaults
from polarlens.errors import PolarlensError

app = typer.Typer(
    help="Detect online polarization.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (train, predict, explain, sample, summarize, score, submit):
    app.command()(command)


def main() -> None:
    set_library_defaults()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a post's script
    try:
        app()
    except (PolarlensError, OSError) as error:
        sys.exit(f"polarlens: {error}")

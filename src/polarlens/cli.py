"""The `polarlens` command. Each command imports what it needs, so that `--help` is quick."""

import io
import os
import sys

import typer

from polarlens.commands.competition import score, submit
from polarlens.commands.predict import explain, predict
from polarlens.commands.summarize import sample, summarize
from polarlens.commands.train import train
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
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("TQDM_MININTERVAL", "0.5" if sys.stderr.isatty() else "20")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a post's script
    try:
        app()
    except (PolarlensError, OSError) as error:
        sys.exit(f"polarlens: {error}")

"""The `polarlens` command. Each command imports what it needs, so that `--help` is quick."""

import io
import os
import sys

import typer

from polarlens.cli.compare import compare
from polarlens.cli.competition import score, submit
from polarlens.cli.predict import Interrupted, explain, predict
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
for command in (train, predict, explain, sample, summarize, score, submit, compare):
    app.command()(command)


def main() -> None:
    set_library_defaults()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a post's script
    try:
        app()
    except Interrupted as error:
        print(f"polarlens: {error}", file=sys.stderr, flush=True)
        os._exit(130)  # an ordinary exit would wait for the threads that are still scoring
    except (PolarlensError, OSError) as error:
        _drop_unwritable_output()
        sys.exit(f"polarlens: {error}")


def _drop_unwritable_output() -> None:
    """Keep Python from reporting a full standard output once more as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

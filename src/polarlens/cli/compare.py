"""The `compare` command, for commits and DVC experiments."""

from contextlib import chdir
from importlib.util import find_spec
from typing import Annotated

import typer

from polarlens.errors import PolarlensError


def compare(
    revisions: Annotated[
        list[str] | None,
        typer.Argument(
            help="Commits, experiments (or a pattern such as 'cap-*') and `workspace`, the "
            "baseline first. By default HEAD and the workspace or, if that is unchanged, HEAD's "
            "experiments.",
            show_default=False,
        ),
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(help="Only this model, or those that match a pattern; it may be repeated."),
    ] = None,
) -> None:
    """Show which parameters differ between revisions, and which scores moved beyond noise."""
    if not find_spec("dvc"):
        raise PolarlensError(
            "compare needs DVC, from the extra `pipeline`. In a checkout, `make install` puts "
            "both into .venv."
        )
    from polarlens.pipeline.comparing.checkout import open_checkout, resolve
    from polarlens.pipeline.comparing.revisions import read_revisions
    from polarlens.pipeline.comparing.table import comparison

    with (
        open_checkout() as repo,
        chdir(repo.root_dir),
        read_revisions(repo, resolve(revisions or [])) as found,
    ):
        print(comparison(found, model or []))

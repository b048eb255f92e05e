"""The `train` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from polarlens.cli import options
from polarlens.errors import PolarlensError, require_training_extra


def train(
    out: Annotated[Path, typer.Option("--out", "-o", help="A new folder for the detector.")],
    file: Annotated[Path | None, typer.Argument(help="Posts with your labels.")] = None,
    polar: Annotated[str | None, typer.Option(help="A language of POLAR, such as eng.")] = None,
    label: Annotated[
        list[str] | None, typer.Option(help="A column to learn; every 0/1 column if left out.")
    ] = None,
    start: Annotated[Path | None, typer.Option("--from", help="A detector to start from.")] = None,
    encoder: Annotated[str | None, typer.Option(help="Another encoder, by name or folder.")] = None,
    learning_rate: Annotated[
        float | None, typer.Option(help="Of the encoders, whose whole weights then train.")
    ] = None,
    text_field: options.TextFields = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """Build a detector from POLAR or from your own labels, and print its held-out scores."""
    if bool(file) == bool(polar):
        raise PolarlensError("give either a file of labelled posts or --polar")
    if (polar and (start or label)) or (start and encoder):
        raise PolarlensError("--from and --label need a file, and --from excludes --encoder")

    if learning_rate is not None and learning_rate <= 0:
        raise PolarlensError("--learning-rate must be above 0")
    require_training_extra("training")

    from polarlens.files import new_folder

    with new_folder(out) as folder:
        if file:
            from polarlens.corpus.labelled import read_own_labels
            from polarlens.readers.fields import NO_FIELD
            from polarlens.readers.posts import PostFile
            from polarlens.readers.records import ReadOptions

            reading = ReadOptions(tuple(text_field or ()), None, NO_FIELD, None, encoding, sheet)
            posts = read_own_labels(post_file := PostFile(file, reading), label or [])
            fields = (
                f"text from {' + '.join(post_file.fields.text)}, labels from {', '.join(posts)}"
            )
            print(f"{len(posts):,} posts: {fields}.", file=sys.stderr)

            from polarlens.detector.standalone import train_on_labels

            scores = train_on_labels(posts, folder, start, encoder, learning_rate)
        else:
            from polarlens.detector.standalone import train_on_polar

            scores = train_on_polar(str(polar), folder, encoder, learning_rate)
    print(f"On held-out posts, with 95% intervals:\n{scores.to_string(index=False)}")
    print(f"Wrote {out}.", file=sys.stderr)

"""The `score` and `submit` commands, for the competition's files."""

import sys
from pathlib import Path
from typing import Annotated

import typer

_FORMS = "a CSV file, a zip or a folder of them; combined or per subtask"


def score(
    predictions: Annotated[Path, typer.Argument(help=f"0/1 predictions by id: {_FORMS}.")],
    gold: Annotated[Path, typer.Argument(help="The true labels, in the same forms.")],
) -> None:
    """Print the competition's macro-F1 for each language and subtask."""
    from polarlens.experiments.competition import official_scores, read_task_labels

    predicted, true = read_task_labels([predictions]), read_task_labels([gold])
    scores = official_scores(predicted, true)
    for (language, subtask), f1 in scores.items():
        print(f"{language}\t{subtask}\t{f1:.4f}")
    for side, tables in {"gold labels": predicted, "predictions": true}.items():
        if unscored := sorted(tables.keys() - scores.keys()):
            print(f"No {side} for {', '.join(map(' '.join, unscored))}.", file=sys.stderr)


def submit(
    files: Annotated[list[Path], typer.Argument(help=f"Predictions, or posts: {_FORMS}.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="Where the zips go.")] = Path(
        "submission"
    ),
    model: Annotated[
        Path | None,
        typer.Option(help="Score the files' posts with this detector, or folder of detectors."),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace older zips.")] = False,
) -> None:
    """Write the competition's zips, one for each subtask."""
    from polarlens.experiments.competition import (
        detect_labels,
        read_task_labels,
        read_task_posts,
        write_submissions,
    )

    predictions = detect_labels(read_task_posts(files), model) if model else read_task_labels(files)
    for path in write_submissions(predictions, out, overwrite):
        print(path)

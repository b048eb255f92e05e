"""The `predict` and `explain` commands."""

import json
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from polarlens.cli import options
from polarlens.errors import PolarlensError

WORDS_SHOWN = 8


def predict(
    model: options.Model,
    file: Annotated[
        Path | None,
        typer.Argument(help="CSV, TSV, xlsx, JSON, JSON Lines, Parquet or text; or - for stdin."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="A CSV file; standard output if left out.")
    ] = None,
    text: Annotated[list[str] | None, typer.Option(help="A post to score, not a file.")] = None,
    any_language: Annotated[
        bool, typer.Option("--any-language", help="Score posts in other languages too.")
    ] = False,
    fast: Annotated[
        bool, typer.Option("--fast", help="Use the detector's student: quicker, a little worse.")
    ] = False,
    ray: Annotated[str | None, typer.Option(help="The address of a Ray cluster.")] = None,
    text_field: options.TextFields = None,
    id_field: options.IdField = None,
    date_field: options.DateField = None,
    day_first: options.DayFirst = None,
    encoding: options.Encoding = options.UTF8,
    sheet: options.Sheet = None,
) -> None:
    """Score posts: one row for each, in order. A run that was killed goes on where it was."""
    from polarlens.analysis.cluster import score_on_ray
    from polarlens.analysis.output import refuse_to_overwrite
    from polarlens.analysis.predict import HEADER, as_csv, predict_file, score_here, scored_chunks
    from polarlens.readers.posts import PostFile
    from polarlens.readers.records import ReadOptions

    if (text and file) or (not text and not file and sys.stdin.isatty()):
        raise PolarlensError("give one of a file, --text and standard input")
    if not (model / "detector.json").is_file():
        raise PolarlensError(f"{model} is no detector: it has no detector.json")
    if out and out.suffix.lower() != ".csv":
        raise PolarlensError(f"the result is a CSV file, so {out} should end in .csv")
    scorer = partial(score_on_ray, address=ray) if ray else partial(score_here)
    scorer = partial(scorer, model=model, fast=fast, any_language=any_language)
    reading = ReadOptions(tuple(text_field or ()), id_field, date_field, day_first, encoding, sheet)

    with tempfile.TemporaryDirectory() as folder:
        path, name = _source(file, text, Path(folder))
        if out:
            refuse_to_overwrite(out, [path, Path("/dev/stdin")], HEADER)
        post_file = PostFile(path, ReadOptions() if text else reading, name)
        if not text:
            skipped = (
                f" Skipped {post_file.skipped:,} that are no posts." if post_file.skipped else ""
            )
            print(f"{post_file.size:,} posts: {post_file.fields}.{skipped}", file=sys.stderr)
        if not out:
            for number, rows in enumerate(scored_chunks(post_file, scorer)):
                sys.stdout.buffer.write(as_csv(rows, header=number == 0))
            return
        identity = f"{(model / 'detector.json').read_bytes()!r} {fast} {any_language}"
        counts = predict_file(post_file, scorer, out, identity)
    print(f"Wrote {out}: {', '.join(f'{n:,} {s}' for s, n in counts.items())}.", file=sys.stderr)


def _source(file: Path | None, texts: list[str] | None, folder: Path) -> tuple[Path, str]:
    """Return the input as a file that can be read twice, and its name for messages."""
    if texts:
        (path := folder / "posts.jsonl").write_text("\n".join(map(json.dumps, texts)))
        return path, "--text"
    if file and file.is_file():
        return file, str(file)
    piped = not file or str(file) == "-"
    source = file.open("rb") if file and not piped else sys.stdin.buffer
    with source, (folder / "posts").open("wb") as copy:
        shutil.copyfileobj(source, copy)
    return folder / "posts", "standard input" if piped else str(file)


def explain(
    text: Annotated[str, typer.Argument(help="A post.")],
    model: options.Model,
    label: Annotated[str | None, typer.Option(help="Polarization if left out.")] = None,
) -> None:
    """Show which words moved a verdict, and whether it survives without the lexicon's terms."""
    from polarlens.analysis import explain as explaining
    from polarlens.detector.model import Detector

    detector = Detector.load(model)
    found = explaining.explain(detector, text, label)
    print(f"{found.label}: {found.whole}; the threshold is {found.threshold:.2f}")
    print("\nWhat each word adds to that probability:")
    for word, effect in found.effects.head(WORDS_SHOWN).items():
        print(f"  {effect:+.2f}  {word}")
    if not detector.lexicon:
        print("\nThis detector has no lexicon.")
    elif not found.terms:
        print("\nThe post holds no term of the lexicon.")
    else:
        fate = "survives" if found.masked.flagged == found.whole.flagged else "does not survive"
        print(f"\nWithout the lexicon's terms ({', '.join(found.terms)}): {found.masked}")
        print(f"The verdict {fate}.")

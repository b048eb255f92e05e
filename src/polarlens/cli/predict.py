"""The `predict` and `explain` commands."""

import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from polarlens.cli import options
from polarlens.errors import PolarlensError

WORDS_SHOWN = 8


class Interrupted(PolarlensError):
    """The user pressed Ctrl-C."""


def predict(
    file: Annotated[
        Path | None,
        typer.Argument(help="CSV, TSV, xlsx, JSON, JSON Lines, Parquet or text; or - for stdin."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="A CSV file; standard output if left out.")
    ] = None,
    model: options.Model = None,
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
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """Score posts: one row for each, in order. A run that was killed goes on where it was."""
    if (text and file) or (not text and not file and sys.stdin.isatty()):
        raise PolarlensError("give one of a file, --text and standard input")
    if model and not (model / "detector.json").is_file():
        raise PolarlensError(f"{model} is no detector: it has no detector.json")
    if out and out.suffix.lower() != ".csv":
        raise PolarlensError(f"the result is a CSV file, so {out} should end in .csv")

    with _explaining_ctrl_c(out), _source(file, text) as (path, name):
        from polarlens.analysis import predict as predicting
        from polarlens.analysis.cluster import score_on_ray
        from polarlens.analysis.local import score_here
        from polarlens.analysis.output import refuse_to_overwrite, writing
        from polarlens.analysis.spreadsheet import as_csv
        from polarlens.detector.bundled import unpacked
        from polarlens.readers.posts import PostFile
        from polarlens.readers.records import ReadOptions

        fields = tuple(text_field or ())
        reading = ReadOptions(fields, id_field, date_field, day_first, encoding, sheet)
        if out:
            refuse_to_overwrite(out, [path, Path("/dev/stdin")], predicting.HEADER)
        post_file = PostFile(path, ReadOptions() if text else reading, name)
        if not text:
            print(post_file.describe(), file=sys.stderr)
        model = model or unpacked()
        scorer = partial(score_on_ray, address=ray) if ray else partial(score_here)
        scorer = partial(scorer, model=model, fast=fast, any_language=any_language)
        if not out:
            with closing(predicting.scored_chunks(post_file, scorer)) as chunks:
                for number, rows in enumerate(chunks):
                    with writing("standard output"):
                        sys.stdout.buffer.write(as_csv(rows, header=number == 0))
                        sys.stdout.buffer.flush()
            return
        identity = f"{predicting.model_digest(model)} {fast} {any_language}"
        counts = predicting.predict_file(post_file, scorer, out, identity)
    print(f"Wrote {out}: {', '.join(f'{n:,} {s}' for s, n in counts.items())}.", file=sys.stderr)


@contextmanager
def _explaining_ctrl_c(out: Path | None) -> Iterator[None]:
    """Turn Ctrl-C into an error that says what became of the result."""
    try:
        yield
    except KeyboardInterrupt:
        if out:
            fate = f"{out} is not finished, and the same command resumes it."
        else:
            fate = "the result on standard output is incomplete."
        raise Interrupted(f"interrupted: {fate}") from None


@contextmanager
def _source(file: Path | None, texts: list[str] | None) -> Iterator[tuple[Path, str]]:
    """Yield the input as a file that can be read twice, and its name for messages."""
    from polarlens.analysis.output import writing

    if file and file.is_file():
        yield file, str(file)
        return
    piped = not file or str(file) == "-"
    name = "--text" if texts else "standard input" if piped else str(file)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "posts.jsonl" if texts else "posts")
        advice = "Make room, or set TMPDIR to another folder."
        with writing(f"{path}, the copy of {name}", advice), path.open("wb") as copy:
            if texts:
                copy.write("\n".join(map(json.dumps, texts)).encode())
            else:
                with file.open("rb") if file and not piped else sys.stdin.buffer as source:
                    shutil.copyfileobj(source, copy)
        yield path, name


def explain(
    text: Annotated[str, typer.Argument(help="A post.")],
    model: options.Model = None,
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

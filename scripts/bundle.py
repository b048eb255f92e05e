"""Copy the pipeline's English detector into the package, where `Detector.load()` finds it."""

import shutil
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from polarlens import params, paths
from polarlens.corpus.split import read_parts
from polarlens.detector.bundled import ENGLISH, digest, pack, unpack
from polarlens.detector.model import Detector
from polarlens.files import new_folder, write_text

MAX_BYTES = 15_000_000
MAX_CHANGE = 0.02  # of a probability, between the pipeline's detector and the one built from a pack
POSTS_TO_COMPARE = 300

VERSION = """
## Version

This is detector `{digest}`, bundled with polarlens {package}, from the profile `{profile}`. Only
what polarlens trained is here. The pretrained encoders that `encoders/*/base.json` name are
downloaded on first use.
"""


def main() -> None:
    if params.read("corpus.source", str) != "polar":
        sys.exit("A detector from the bundled sample is of no use to anyone.")
    folder = paths.model("detector", "eng")
    with tempfile.TemporaryDirectory() as work:
        pack(folder, packed := Path(work, "packed"))
        size = sum(path.stat().st_size for path in packed.rglob("*") if path.is_file())
        if size > MAX_BYTES:
            sys.exit(f"The pack has {size:,} bytes, and may have {MAX_BYTES:,}. Lower adapter.r.")
        with new_folder(rebuilt := Path(work, "rebuilt")) as partial:
            unpack(packed, partial)
        if (change := _largest_change(folder, rebuilt)) > MAX_CHANGE:
            sys.exit(f"Built from its pack, the detector's probabilities move by {change:.3f}.")
        names = {"package": version("polarlens"), "profile": params.read("profile", str)}
        card = (packed / "README.md").read_text(encoding="utf-8")
        write_text(card + VERSION.format(digest=digest(packed), **names), packed / "README.md")
        shutil.rmtree(ENGLISH, ignore_errors=True)
        shutil.copytree(packed, ENGLISH, copy_function=shutil.copyfile)
    print(f"Wrote {size / 1e6:.1f} MB to {ENGLISH}; no probability moves by over {change:.4f}.")


def _largest_change(folder: Path, rebuilt: Path) -> float:
    texts, changes = read_parts("eng", "validation")["text"].head(POSTS_TO_COMPARE), []
    for fast in (False, True):
        before, after = (Detector.load(f, fast).probabilities(texts) for f in (folder, rebuilt))
        changes.append((before - after).abs().max(axis=None))
    return float(max(changes))


if __name__ == "__main__":
    main()

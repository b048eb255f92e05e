"""A run that is stopped, runs out of room, or has its input changed."""

import io
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock

from polarlens.analysis import output, predict
from polarlens.detector.model import Detector
from polarlens.errors import PolarlensError
from polarlens.files import read_json
from project import disk_full_after, polarlens
from stand_in import score

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.usefixtures("workspace")
COMMAND = Path(sys.executable).with_name("polarlens")
POSTS = 3 * predict.CHUNK_POSTS


def write_posts(word="town", count=POSTS):
    texts = [f"The {word} hall opens at {number}" for number in range(count)]
    pd.DataFrame({"text": texts}).to_csv("posts.csv", index=False)
    return texts


def scored_texts():
    return pd.read_csv("scored.csv")["text"].tolist()


def left_behind():
    return sorted(path.name for path in Path().glob("scored*"))


def at_chunk(number, action):
    """Return a function that calls `action` when it is called for the `number`th time."""
    calls = iter(range(1, 100))
    return lambda _: action() if next(calls) == number else None


def press_ctrl_c(*_):
    raise KeyboardInterrupt


def stop_after_one_chunk():
    with pytest.raises(KeyboardInterrupt):
        score("posts.csv", each_chunk=at_chunk(2, press_ctrl_c))
    assert left_behind() == ["scored.csv.partial", "scored.csv.progress"]


def rewrite_keeping_size_and_time():
    before = Path("posts.csv").stat()
    write_posts("city")
    os.utime("posts.csv", ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "change",
    [
        lambda: write_posts(count=10),
        lambda: write_posts(count=POSTS + 10),
        lambda: Path("posts.csv").unlink(),
        rewrite_keeping_size_and_time,
    ],
)
@pytest.mark.parametrize("chunk", [1, 3])
def test_an_input_that_changes_leaves_no_result_and_spoils_no_later_one(change, chunk):
    texts = write_posts()
    with pytest.raises(PolarlensError, match=r"posts\.csv: it changed"):
        score("posts.csv", each_chunk=at_chunk(chunk, change))
    assert "scored.csv" not in left_behind()
    write_posts()
    assert score("posts.csv") == {"scored": POSTS} and scored_texts() == texts


@pytest.mark.parametrize("changed", [None, "input", "model", "version"])
def test_only_the_same_input_model_and_version_resume(changed, monkeypatch):
    write_posts()
    stop_after_one_chunk()
    texts, seen = write_posts("city" if changed == "input" else "town"), []
    if changed == "version":
        monkeypatch.setattr(predict, "version", lambda _: "99")
    score("posts.csv", model="other" if changed == "model" else "", each_chunk=seen.extend)
    assert seen == (texts if changed else texts[predict.CHUNK_POSTS :])
    assert scored_texts() == texts and left_behind() == ["scored.csv"]


def test_a_model_is_known_by_its_contents_and_not_by_its_place(detector_folder):
    folder = shutil.copytree(detector_folder, Path("copy"))
    (folder / "scored.csv.partial").write_text("id")
    digests = [predict.model_digest(folder)]
    assert digests == [predict.model_digest(detector_folder)]
    for name in ("ngrams.safetensors", "encoders/student/model.safetensors", "detector.json"):
        (folder / name).write_bytes((folder / name).read_bytes()[::-1])
        digests.append(predict.model_digest(folder))
    assert len(set(digests)) == 4


def test_a_full_disk_names_the_file_and_the_same_command_resumes():
    texts, seen = write_posts(), []
    with pytest.raises(PolarlensError) as error, disk_full_after(80_000):
        score("posts.csv")
    assert str(error.value) == (
        "cannot write scored.csv: File too large. Make room, and the same command resumes."
    )
    score("posts.csv", each_chunk=seen.extend)
    assert seen == texts[predict.CHUNK_POSTS :] and scored_texts() == texts


@pytest.mark.parametrize(("command", "name"), [("sample", "sample.csv"), ("summarize", "summary")])
def test_a_full_disk_names_the_sample_and_the_summary(command, name):
    write_posts(count=100)
    score("posts.csv")
    with pytest.raises(PolarlensError, match=f"cannot write {name}"), disk_full_after(1000):
        polarlens(command, "scored.csv")
    assert not list(Path().glob(f"{name}*"))


def test_a_full_disk_names_the_copy_of_standard_input(detector_folder, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"A post\n" * 1000)))
    message = "cannot write .*posts, the copy of standard input"
    with pytest.raises(PolarlensError, match=message), disk_full_after(1000):
        polarlens("predict", "--model", detector_folder)


def test_ctrl_c_without_a_result_file_promises_no_resuming(detector_folder, monkeypatch):
    monkeypatch.setattr(Detector, "predict", press_ctrl_c)
    with pytest.raises(PolarlensError, match=r"standard output is incomplete\.$"):
        polarlens("predict", "--text", "A post", "--model", detector_folder)


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_standard_output_is_one_line(detector_folder):
    command = [COMMAND, "predict", "--text", "A post", "--model", detector_folder]
    with Path("/dev/full").open("w") as full:
        ended = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert ended.returncode == 1
    assert ended.stderr == "polarlens: cannot write standard output: No space left on device.\n"


@pytest.mark.slow
def test_ctrl_c_is_one_line_and_the_same_command_resumes(detector_folder, monkeypatch):
    texts = write_posts(count=8000)
    arguments = ["predict", "posts.csv", "--model", detector_folder, "-o", "scored.csv"]
    with subprocess.Popen(
        [COMMAND, *arguments],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell's & ignores it
    ) as run:
        while not Path("scored.csv.progress").exists():
            assert run.poll() is None
            time.sleep(0.02)
        run.send_signal(signal.SIGINT)
        said = run.communicate()[1]
    assert run.returncode == 130 and "Traceback" not in said
    assert said.splitlines()[-1] == (
        "polarlens: interrupted: scored.csv is not finished, and the same command resumes it."
    )
    done, seen, original = read_json("scored.csv.progress")["rows"], [], Detector.predict
    monkeypatch.setattr(Detector, "predict", lambda *a: seen.extend(a[1]) or original(*a))
    polarlens(*arguments)
    assert sorted(seen) == sorted(texts[done:]) and scored_texts() == texts


def test_a_second_run_is_turned_away_and_leaves_the_lock_alone():
    def second_run():
        for _ in range(2):
            with pytest.raises(PolarlensError, match=r"another run is writing scored\.csv"):
                score("posts.csv")

    texts = write_posts()
    score("posts.csv", each_chunk=at_chunk(2, second_run))
    assert scored_texts() == texts and left_behind() == ["scored.csv"]


def test_on_windows_the_lock_file_is_left_to_filelock(monkeypatch):
    release, there = FileLock.release, []

    def noting_release(lock, *arguments, **options):
        there.append(Path(lock.lock_file).exists())
        release(lock, *arguments, **options)

    monkeypatch.setattr(output, "sys", type("Windows", (), {"platform": "win32"}))
    monkeypatch.setattr(FileLock, "release", noting_release)
    write_posts(count=3)
    score("posts.csv")
    assert there[0]

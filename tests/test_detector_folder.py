"""A detector's folder: whole, damaged, and packed as the bundled one is."""

import json
import shutil
import sys

import pandas as pd
import pytest

from polarlens.corpus.labels import LABELS
from polarlens.detector.bundled import ENGLISH, pack, unpack
from polarlens.detector.model import Detector
from polarlens.errors import PolarlensError
from polarlens.files import read_json, write_json
from polarlens.transformer.classifier import load_classifier
from project import run
from test_detector import build

LOAD = """
import socket, sys
socket.socket.connect = None
from polarlens.detector.model import Detector
print(Detector.load("moved").probabilities(sys.argv[1:]).to_json(double_precision=15))
"""


@pytest.mark.slow
def test_the_folder_loads_alone_offline_and_without_pickle(tmp_path, tiny_encoder, sample):
    base = shutil.copytree(tiny_encoder, tmp_path / "base")
    built, texts = build(str(base), sample, LABELS, base / "tuned"), sample["text"].head(5).tolist()
    built.save(tmp_path / "saved")
    shutil.rmtree(base)
    folder = (tmp_path / "saved").rename(tmp_path / "moved")
    assert {path.suffix for path in folder.rglob("*.*")} == {".json", ".safetensors"}
    reloaded = json.loads(run(tmp_path, sys.executable, "-c", LOAD, *texts).splitlines()[-1])
    assert pd.DataFrame(reloaded).to_numpy() == pytest.approx(
        built.detector.probabilities(texts).to_numpy()
    )


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(PolarlensError, match="is no detector"):
        Detector.load(tmp_path)
    (tmp_path / "detector.json").write_text('{"format_version": 99}')
    with pytest.raises(PolarlensError, match="newer polarlens"):
        Detector.load(tmp_path)
    (tmp_path / "detector.json").write_text('{"format_version": 1}')
    with pytest.raises(PolarlensError, match="train it again"):
        Detector.load(tmp_path)


ENCODER = ["classifier.json", "config.json", "model.safetensors", "tokenizer.json"]
FILES = [
    "detector.json",
    "ngrams.safetensors",
    *(f"encoders/english-42/{name}" for name in ENCODER),
]
FAULTS = {
    "missing": lambda path: path.unlink(),
    "empty": lambda path: path.write_bytes(b""),
    "cut off": lambda path: path.write_bytes(path.read_bytes()[:-40]),
}


@pytest.mark.parametrize("checksums", [True, False], ids=["format 3", "format 2"])
@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_named_in_one_line(detector_folder, tmp_path, name, fault, checksums):
    folder = shutil.copytree(detector_folder, tmp_path / "copy")
    if not checksums:
        record = read_json(folder / "detector.json") | {"format_version": 2}
        write_json({key: record[key] for key in record.keys() - {"checksums"}}, folder / FILES[0])
    FAULTS[fault](folder / name)
    with pytest.raises(PolarlensError, match=rf"\A.*{name.rpartition('/')[2]}.*\Z"):
        Detector.load(folder)


def test_one_changed_weight_is_noticed(detector_folder, tmp_path):
    weights = shutil.copytree(detector_folder, tmp_path / "copy") / FILES[-2]
    content = bytearray(weights.read_bytes())
    content[-100] ^= 64
    weights.write_bytes(content)
    with pytest.raises(PolarlensError, match=r"model\.safetensors is damaged"):
        Detector.load(tmp_path / "copy")


def test_torch_does_not_make_up_a_missing_vocabulary(detector_folder, tmp_path):
    folder = shutil.copytree(detector_folder / "encoders/student", tmp_path / "copy")
    (folder / "tokenizer.json").unlink()
    with pytest.raises(PolarlensError, match=r"tokenizer\.json is missing"):
        load_classifier(folder)


def test_a_pack_holds_no_pretrained_weights_and_gives_the_same_detector(
    tiny_encoder, sample, tmp_path
):
    adapter = {"adapter": {"r": 4, "quantize": False}, "top_layers": 1, "learning_rate": 1e-2}
    adapter["freeze_embeddings"] = True
    built = build(tiny_encoder, sample, LABELS, tmp_path / "trained", **adapter)
    built.save(tmp_path / "whole")
    pack(tmp_path / "whole", tmp_path / "packed")
    assert not list((tmp_path / "packed").rglob("model.safetensors"))
    unpack(tmp_path / "packed", tmp_path / "again")
    again = Detector.load(tmp_path / "again").probabilities(sample["text"])
    expected = built.detector.probabilities(sample["text"])
    assert again.to_numpy() == pytest.approx(expected.to_numpy(), abs=0.02)
    assert expected["polarization"].std() > 0.1


def test_a_detector_without_adapters_cannot_be_packed(detector_folder, tmp_path):
    with pytest.raises(PolarlensError, match="no adapter"):
        pack(detector_folder, tmp_path / "packed")


def test_the_bundled_detector_is_small_and_pins_its_bases():
    assert sum(path.stat().st_size for path in ENGLISH.rglob("*")) < 15_000_000
    assert [len(read_json(path)["revision"]) for path in ENGLISH.rglob("base.json")] == [40, 40]
    assert "non-commercial research" in (ENGLISH / "README.md").read_text()

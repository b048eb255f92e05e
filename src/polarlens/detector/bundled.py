"""Pack a detector into the few megabytes that polarlens trained, and build it again from those.

A pack is a detector's folder without the pretrained weights and vocabularies. Those come from
the Hugging Face Hub, at the commit that training used.
"""

import shutil
import sys
from importlib.resources import files
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from filelock import FileLock
from safetensors.numpy import load_file, save_file

from polarlens.detector.folder import RECORD, checksums
from polarlens.errors import PolarlensError
from polarlens.files import checksum, new_folder, read_json, write_json
from polarlens.transformer.manifest import ADAPTER, BASE

WEIGHTS, VOCABULARY = "model.safetensors", "tokenizer.json"
# Not a data file of any stage: the pipeline makes this detector, and does not depend on it.
ENGLISH = Path(str(files("polarlens"))) / "english"


def pack(folder: Path, target: Path) -> None:
    """Copy a detector without what its encoders' bases give."""
    for encoder in (folder / "encoders").iterdir():
        if not (encoder / ADAPTER).exists():
            raise PolarlensError(f"{encoder} cannot be packed: no adapter was merged into it")
    shutil.copytree(folder, target, ignore=shutil.ignore_patterns(WEIGHTS, VOCABULARY))


def unpacked(packed: Path = ENGLISH) -> Path:
    """Return the whole detector's folder in the user's cache, and build it there on first use."""
    from huggingface_hub import cached_assets_path  # slow to import, and a folder needs none

    folder = cached_assets_path("polarlens", "detectors") / f"{packed.name}-{digest(packed)}"
    if not (folder / RECORD).exists():
        with FileLock(folder.with_suffix(".lock")):
            if not (folder / RECORD).exists():
                print(f"Building the detector in {folder}, once.", file=sys.stderr)
                with new_folder(folder) as partial:
                    unpack(packed, partial)
    return folder


def digest(packed: Path) -> str:
    """Return a pack's version: a hash of its record, which holds the checksums of its weights."""
    return checksum(packed / RECORD)[:12]


def unpack(packed: Path, folder: Path) -> None:
    """Write the whole detector to `folder`, with each adapter merged into its base."""
    # Only the contents: an installed package may be read-only.
    for path in filter(Path.is_file, packed.rglob("*")):
        (copy := folder / path.relative_to(packed)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    for encoder in (folder / "encoders").iterdir():
        base = read_json(encoder / BASE)
        shutil.copyfile(_fetch(base, VOCABULARY), encoder / VOCABULARY)
        weights = _merged(load_file(_fetch(base, WEIGHTS)), load_file(encoder / ADAPTER), base)
        save_file(weights, encoder / WEIGHTS, {"format": "pt"})
    record = read_json(packed / RECORD)
    # The merged weights are written here; every other file must be the one that was trained.
    record["checksums"] |= checksums(folder, f"encoders/*/{WEIGHTS}", f"encoders/*/{VOCABULARY}")
    write_json(record, folder / RECORD)


def _fetch(base: dict[str, Any], name: str) -> Path:
    from huggingface_hub import hf_hub_download

    if base["revision"] is None:
        return Path(base["model"], name)
    try:
        return Path(hf_hub_download(base["model"], name, revision=base["revision"]))
    except OSError as error:
        raise PolarlensError(
            f"cannot download {base['model']}, which the bundled detector needs once. Check the "
            f"network, or give the folder of a detector. {str(error).splitlines()[0]}"
        ) from error


def _merged(
    pretrained: dict[str, np.ndarray], adapter: dict[str, np.ndarray], base: dict[str, Any]
) -> dict[str, np.ndarray]:
    """Add the adapter's low-rank products to the pretrained weights, and put its head on top."""
    prefix = f"{base['prefix']}."
    weights = {prefix + name.removeprefix(prefix): values for name, values in pretrained.items()}
    weights = {n: v.astype(ml_dtypes.bfloat16) for n, v in weights.items() if v.dtype.kind != "i"}
    for name, values in adapter.items():
        layer, _, part = name.rpartition(".")
        if part == "lora_A":
            change = adapter[f"{layer}.lora_B"].astype(np.float32) @ values.astype(np.float32)
            weights[f"{layer}.weight"] += (base["scale"] * change).astype(ml_dtypes.bfloat16)
        elif part != "lora_B":
            weights[name] = values
    return weights

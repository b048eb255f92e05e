"""Settings that polarlens and its libraries read from the environment."""

import os
import sys

DEVICE_VARIABLE = "POLARLENS_DEVICE"


def chosen_device() -> str | None:
    """Return the device that the user chose, in torch's spelling, such as "cpu" or "cuda:1"."""
    return os.environ.get(DEVICE_VARIABLE, "").strip().lower() or None


def cores() -> int:
    """Return this process's share of the cores, which Ray and parallel jobs set, or else all."""
    share = os.environ.get("OMP_NUM_THREADS", "")
    return (share.isdecimal() and int(share)) or os.cpu_count() or 1


def set_library_defaults() -> None:
    """Turn telemetry off, keep progress bars from filling a log, and honour a choice of the CPU."""
    if chosen_device() == "cpu":  # so that no library or later process takes a GPU of itself
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("TQDM_MININTERVAL", "0.5" if sys.stderr.isatty() else "20")

"""The hardware that a published figure comes from."""

import os
import platform
from pathlib import Path

import psutil


def describe_machine() -> str:
    import torch  # a process that only scores should not carry it

    from polarlens.transformer.loading import best_device, compute_dtype

    info = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    fields = {k.strip(): v.strip() for k, _, v in (r.partition(":") for r in info.splitlines())}
    cpu = fields.get("model name") or platform.processor()
    if "cpu family" in fields:
        cpu += f" (family {fields['cpu family']}, model {fields['model']})"
    device, memory = best_device(), psutil.virtual_memory().total / 2**30
    gpu = f"{torch.cuda.get_device_name()}, " if device.type == "cuda" else ""
    precision = str(compute_dtype(device)).removeprefix("torch.")
    return (
        f"{gpu}{os.cpu_count()} cores of {cpu}, {memory:.0f} GiB, {precision}, "
        f"torch {torch.__version__}"
    )

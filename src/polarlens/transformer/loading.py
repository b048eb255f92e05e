"""Load pretrained models, and choose the device, precision and allocator settings they use."""

import ctypes
import platform
from typing import Any

import torch
from transformers.utils import logging

from polarlens.environment import DEVICE_VARIABLE, chosen_device
from polarlens.errors import PolarlensError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h


def best_device() -> torch.device:
    """Return the device that POLARLENS_DEVICE names or else the fastest, if torch can use it."""
    found = "cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else "cpu"
    return usable_device(chosen_device() or found)


def usable_device(name: str) -> torch.device:
    """Compute on a device once, since builds for recent CUDA see a P100 but have no kernels."""
    try:
        one = torch.ones(1, device=name)
        one.add(1).item()
    except (AssertionError, RuntimeError) as error:  # the first, from a build without CUDA
        raise PolarlensError(
            f"torch {torch.__version__} cannot compute on {name}: {str(error).splitlines()[0]}\n"
            "Install a build of torch that supports the card, or choose another device, as with "
            f"{DEVICE_VARIABLE}=cpu."
        ) from None
    return one.device


def keep_freed_memory() -> None:
    """Make glibc keep large freed blocks, since getting them again takes a quarter of a step."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(_M_TRIM_THRESHOLD, 2**30)


def compute_dtype(device: torch.device) -> torch.dtype:
    """Return bf16 if native, else fp16 on CUDA or fp32: emulated bf16 is many times slower."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    features = torch.cpu.get_capabilities() if device.type == "cpu" else {}
    native = bool(features.get("avx512_bf16") or features.get("amx_bf16"))
    return torch.bfloat16 if native else torch.float32


def load_pretrained(auto_class: Any, name: str, **options: Any) -> Any:
    # transformers' warning about the untrained head looks like a fault, but a new head is intended.
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        return auto_class.from_pretrained(name, **options)
    except OSError as error:
        raise PolarlensError(
            f"cannot load the model {name}. Check its name and the network; a gated model "
            f"also needs HF_TOKEN.\n{error}"
        ) from error

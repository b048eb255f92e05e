"""Check that this machine has what a run needs, without downloading weights or sending a post."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import psutil
import torch
from huggingface_hub import get_token
from transformers import AutoConfig, AutoModel

from polarlens.errors import PolarlensError
from polarlens.pipeline.needs import Need
from polarlens.synthetic.llm.launcher import find_program
from polarlens.synthetic.llm.remote import connect
from polarlens.synthetic.llm.request import Message, Question, Sampling, Writing
from polarlens.synthetic.llm.settings import Server
from polarlens.transformer.loading import load_pretrained

_GREETING = (Message("user", "Is this a test? Answer Yes or No."),)

GIB = 2**30
# Bytes per weight in the embeddings and in the layers. Fine-tuning also holds a gradient and two
# optimizer moments per weight; NF4 takes half a byte plus its quantization constants.
_BYTES = {"fine-tuning": (2, 16), "QLoRA": (2, 0.52), "writing": (2, 2), "log-odds": (2, 2)}
_ACTIVATIONS = 0.15


def missing(needs: Iterable[Need]) -> list[str]:
    """Return a sentence for each need that this machine does not meet."""
    try:
        gpus = _free_gpu_memory()
    except RuntimeError as error:
        return [f"this build of torch cannot run on the GPU: {str(error).splitlines()[0]}"]
    return list(dict.fromkeys(fault for need in needs for fault in _faults(need, gpus)))


def _free_gpu_memory() -> list[int]:
    devices = range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
    for device in devices:
        # Builds for recent CUDA versions see a P100, but have no kernels for it.
        torch.ones(1, device=device).add(1).item()
    return [torch.cuda.mem_get_info(device)[0] for device in devices]


def _faults(need: Need, gpus: list[int]) -> Iterator[str]:
    if need.server is None:
        if 0 < len(gpus) < need.processes:
            yield f"{need.model} is to train on {need.processes} GPUs, and there are {len(gpus)}"
        yield from _model_faults(need, min(gpus[: need.processes], default=0))
        return
    try:
        if need.server.url:
            _greet(need, need.server)
        else:
            find_program(need.server)
    except PolarlensError as error:
        yield str(error).splitlines()[0]
    if need.server.needs_gpu and not need.server.url:
        if not gpus:
            yield f"the server for {need.model} needs a CUDA GPU, and torch sees none"
        # A server can spread its model over all of them.
        yield from _model_faults(need, sum(gpus))


def _model_faults(need: Need, gpu_memory: int) -> Iterator[str]:
    try:
        config = load_pretrained(AutoConfig, need.model)
    except PolarlensError:
        yield f"cannot load the model {need.model}: {_advice(need.model)}"
        return
    least, there = least_memory(config, need.work), gpu_memory or psutil.virtual_memory().total
    if least > there:
        where = "the GPU has {:.1f} free" if gpu_memory else "there is no GPU and {:.1f} of RAM"
        yield f"{need.model} needs {least / GIB:.1f} GiB or more; {where.format(there / GIB)}"


def _advice(model: str) -> str:
    if Path(model).is_absolute() or Path(model).exists():
        return "there is no config.json in that folder"
    access = "accept its licence on the hub" if get_token() else "set HF_TOKEN, which is unset"
    return f"check its name and the network; if it is gated, {access}"


def _greet(need: Need, server: Server) -> None:
    """Send one real request, to test the address, the key, the model name and the kind of reply."""
    sampling = Sampling(temperature=0, top_p=1, max_new_tokens=8)
    request = Question(_GREETING) if need.work == "log-odds" else Writing(_GREETING, sampling, 0)
    with connect(server.model_copy(update={"retries": 2}), need.model) as remote:
        remote.answer([request], lambda *_: None)


def least_memory(config: Any, work: str) -> float:
    """Return a lower bound on the bytes needed, so that no run that would fit is refused."""
    with torch.device("meta"):
        model = AutoModel.from_config(config)
    embeddings = model.get_input_embeddings().weight.numel()
    layers = model.num_parameters() - embeddings
    per_embedding, per_weight = _BYTES[work]
    return float((embeddings * per_embedding + layers * per_weight) * (1 + _ACTIVATIONS))

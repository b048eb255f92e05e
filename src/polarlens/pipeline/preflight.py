"""Check that this machine has what a run needs, before any long work and without sending a post."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from math import prod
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
from polarlens.synthetic.llm.settings import Server
from polarlens.synthetic.llm.trial import fault_of, ignored_parameters, trial_requests
from polarlens.transformer.loading import best_device, compute_dtype, load_pretrained, usable_device

GIB = 2**30
# Bytes per weight. One that trains is in fp32, with its gradient and two optimizer moments, and
# has 4 bytes of working copies. NF4 takes half a byte plus its quantization constants.
_TRAINED, _NF4, _SERVED = 20, 0.52, 2
_ACTIVATIONS = 0.15
# vLLM's options for spreading one copy of a model over several GPUs.
_PARALLEL_SIZE = re.compile(r" (?:--(?:tensor|pipeline)[-_]parallel[-_]size|-tp|-pp)[ =](\d+)")


def missing(needs: Iterable[Need]) -> list[str]:
    """Return a sentence for each need that this machine does not meet."""
    faults: list[str] = []
    served = defaultdict(list)
    for need in needs:
        if need.server is None:
            faults += _process_faults(need)
        else:
            faults += [] if need.server.url else _launch_faults(need, need.server)
            served[need.model, need.server.model_dump_json()].append(need)
    for together in served.values():
        server = together[0].server
        # Starting a server can take many minutes, so it waits until nothing else is missing.
        if server and (server.url or not faults):
            faults += _server_faults(together, server)
    return list(dict.fromkeys(faults))


def _process_faults(need: Need) -> Iterator[str]:
    try:
        device = best_device()
        if device.type != "cuda":
            memory = psutil.virtual_memory().total / need.processes
            there = f"it runs on {device.type}, with {memory / GIB:.1f} of RAM for each process"
        else:
            gpus = [device.index] if need.processes == 1 else _gpus()[: need.processes]
            if (count := len(gpus)) < need.processes:
                yield f"{need.model} is to train on {need.processes} GPUs, and there are {count}"
            memory = min(_free_memory(usable_device(f"cuda:{gpu}").index) for gpu in gpus)
            there = f"the GPU has {memory / GIB:.1f} free"
    except PolarlensError as error:
        yield str(error)
    else:
        yield from _model_faults(need, device, memory, there)


def _launch_faults(need: Need, server: Server) -> Iterator[str]:
    """Check a server that is yet to start. It has its own torch, and chooses its own devices."""
    try:
        find_program(server)
    except PolarlensError as error:
        yield str(error)
    if not server.needs_gpu:
        return
    wanted = prod(map(int, _PARALLEL_SIZE.findall(" ".join(map(str, server.command or [])))))
    gpus = _gpus()[:wanted]
    if len(gpus) < wanted:
        cards = "a CUDA GPU" if wanted == 1 else f"{wanted} CUDA GPUs"
        yield f"the server for {need.model} needs {cards}, and torch sees {len(gpus) or 'none'}"
    memory = sum(map(_free_memory, gpus)) if len(gpus) == wanted else float("inf")
    there = f"the {wanted} GPU(s) that its server uses have {memory / GIB:.1f} free"
    yield from _model_faults(need, torch.device("cuda"), memory, there)


def _gpus() -> list[int]:
    return list(range(torch.cuda.device_count() if torch.cuda.is_available() else 0))


def _free_memory(gpu: int) -> int:
    return torch.cuda.mem_get_info(gpu)[0]


def _model_faults(need: Need, device: torch.device, memory: float, there: str) -> Iterator[str]:
    try:
        config = load_pretrained(AutoConfig, need.model)
    except PolarlensError:
        yield f"cannot load the model {need.model}: {_advice(need.model)}"
        return
    if (least := least_memory(config, need, device)) > memory:
        yield f"{need.model} needs {least / GIB:.1f} GiB or more; {there}"


def _advice(model: str) -> str:
    if Path(model).is_absolute() or Path(model).exists():
        return "there is no config.json in that folder"
    access = "accept its licence on the hub" if get_token() else "set HF_TOKEN, which is unset"
    return f"check its name and the network; if it is gated, {access}"


def least_memory(config: Any, need: Need, device: torch.device) -> float:
    """Return a lower bound on the bytes needed, so that no run that would fit is refused."""
    with torch.device("meta"):
        model = AutoModel.from_config(config)
    embeddings = model.get_input_embeddings().weight.numel()
    layers = model.num_parameters() - embeddings
    loaded = _SERVED if need.server else compute_dtype(device).itemsize
    per_weight: float = loaded
    if need.work == "fine-tuning":
        share = min(1, need.layers / config.num_hidden_layers) if need.layers else 1
        per_weight += share * (_TRAINED - loaded)
    # A CPU unpacks NF4 as it loads the model. One that is stored quantized may have 4 bits too.
    elif (need.work == "QLoRA" and device.type != "cpu") or hasattr(config, "quantization_config"):
        per_weight = _NF4
    return float((embeddings * loaded + layers * per_weight) * (1 + _ACTIVATIONS))


def _server_faults(needs: list[Need], server: Server) -> list[str]:
    """Try one model on its server, started once, with each kind of request that it will get."""
    model = needs[0].model
    try:
        with connect(
            server.model_copy(update={"retries": min(server.retries, 2)}), model
        ) as remote:
            found = [fault_of(remote, trial_requests(need.work, need.sampling)) for need in needs]
            sampling = next((need.sampling for need in needs if need.work == "writing"), None)
            if sampling and not any(found):
                for name in ignored_parameters(remote, sampling):
                    print(f"The server of {model} seems to ignore {name}.")
    except PolarlensError as error:
        return [str(error)]
    return list(filter(None, found))

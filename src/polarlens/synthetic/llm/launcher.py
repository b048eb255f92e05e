"""Run an LLM server on loopback while it is needed, and leave none of its processes behind."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from string import Template

import httpx2

from polarlens import paths
from polarlens.errors import PolarlensError
from polarlens.synthetic.llm.settings import Server

GRACE_SECONDS = 20
LOG_LINES = 25
# The watchdog's input closes when this process dies in any way. It then ends the server's group.
_WATCHDOG = f'read _; kill -TERM -"$0" && sleep {GRACE_SECONDS} && kill -KILL -"$0"'
_PRIVATE = {"VLLM_HOST_IP": "127.0.0.1", "VLLM_NO_USAGE_STATS": "1", "DO_NOT_TRACK": "1"}


def find_program(server: Server) -> str:
    name = str((server.command or [""])[0])
    if program := shutil.which(paths.checkout() / name if os.sep in name else name):
        return str(program)
    advice = "run `make vllm`" if Path(name).name == "vllm" else "install it"
    raise PolarlensError(f"there is no {name}: {advice}, or give the url of a running server")


@contextmanager
def launched(server: Server, model: str) -> Iterator[tuple[str, str]]:
    """Start the server, yield its url and a random key once it is healthy, and then stop it."""
    program, port, key = find_program(server), _free_port(), secrets.token_hex()
    words = [Template(str(w)).safe_substitute(model=model, port=port) for w in server.command or []]
    environment = os.environ | _PRIVATE | dict.fromkeys(["VLLM_API_KEY", "LLAMA_API_KEY"], key)
    # Act as if the program's environment were active: vLLM calls tools installed beside it.
    environment["PATH"] = os.pathsep.join([str(Path(program).parent), *os.get_exec_path()])
    print(f"Starting {Path(program).name} with {model}.", flush=True)
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        process = subprocess.Popen(
            [program, *words[1:]],
            cwd=paths.checkout(),
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            with _stopping_afterwards(process):
                _wait_until_healthy(process, f"http://127.0.0.1:{port}", server.start_timeout)
                yield f"http://127.0.0.1:{port}/v1", key
        except PolarlensError as error:
            log.seek(0)
            tail = "".join(log.readlines()[-LOG_LINES:]).replace(key, "[key]")
            raise PolarlensError(f"{error}\nThe server's last lines:\n{tail}") from None


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def _wait_until_healthy(process: subprocess.Popen[bytes], address: str, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while process.poll() is None:
        with suppress(httpx2.TransportError):
            if httpx2.get(f"{address}/health", timeout=2, trust_env=False).is_success:
                return
        if time.monotonic() > deadline:
            raise PolarlensError(f"the server was not healthy within start_timeout ({seconds:g} s)")
        time.sleep(0.25)
    raise PolarlensError(f"the server ended as it started, with status {process.returncode}")


@contextmanager
def _stopping_afterwards(process: subprocess.Popen[bytes]) -> Iterator[None]:
    with subprocess.Popen(
        ["sh", "-c", _WATCHDOG, str(process.pid)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as watchdog:
        try:
            yield
        finally:
            # Signal the whole group twice: vLLM's workers hold the GPU and may outlive the server.
            for ending in (signal.SIGTERM, signal.SIGKILL):
                with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, ending)
                    process.wait(GRACE_SECONDS)
            watchdog.kill()

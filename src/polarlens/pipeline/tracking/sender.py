"""Send the outbox to MLflow, from a process of its own that no stage has to wait for.

One sender serves all stages, so MLflow is imported once. It outlives a killed training, whose run
it closes, and it ends soon after the last stage.
"""

import faulthandler
import os
import shutil
import subprocess
import sys
import time
from contextlib import redirect_stdout, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from polarlens import paths
from polarlens.errors import PolarlensError
from polarlens.files import write_text
from polarlens.pipeline.tracking.outbox import Entry, entries, is_locked, outbox
from polarlens.pipeline.tracking.redaction import describe

POLL_SECONDS, IDLE_SECONDS = 2, 20
HUNG_SECONDS = 1800  # after which a sender gives up, since a database driver can wait forever
_WATCHING, _SENDING, _FAULT = "watching.lock", "sending.lock", "fault.txt"  # in an outbox


def wake() -> None:
    """See that a sender is running, and raise the fault of its last attempt, if it had one."""
    if not is_locked(outbox() / _WATCHING):
        (outbox() / _FAULT).unlink(missing_ok=True)  # it may have been mended since
        _start("watch", subprocess.DEVNULL)
    _raise_fault()


def flush(patience: float | None = None) -> int:
    """Send all that waits, and count the new runs. Past its patience, leave the sender to it."""
    try:
        count, _ = _start("once", subprocess.PIPE).communicate(timeout=patience)
    except subprocess.TimeoutExpired:
        raise PolarlensError(f"MLflow has not taken the runs in {patience} seconds") from None
    _raise_fault()
    if not count:
        raise PolarlensError("the process that sends the runs has died")
    return int(count)


def _start(mode: str, output: int) -> "subprocess.Popen[bytes]":
    # It runs in the checkout and on its code, since an experiment's copy can vanish meanwhile.
    checkout = paths.checkout()
    code = filter(None, [str(checkout / "src"), os.environ.get("PYTHONPATH")])
    return subprocess.Popen(
        [sys.executable, "-m", __name__, mode],
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(code), "DVC_ROOT": str(checkout)},
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=subprocess.DEVNULL,  # MLflow's own messages can hold a password
        start_new_session=True,
    )


def _raise_fault() -> None:
    with suppress(FileNotFoundError):
        raise PolarlensError((outbox() / _FAULT).read_text("utf-8"))


def send(box: Path) -> int:
    """Send each entry, remove those that have ended, and count the runs that MLflow lacked."""
    created = 0
    faults: dict[str, Exception] = {}  # by the name of the run
    faulthandler.dump_traceback_later(HUNG_SECONDS, exit=True, file=2)
    with FileLock(box / _SENDING):
        try:
            from polarlens.pipeline.tracking.store import Store  # it imports MLflow

            store = Store()
            for entry in entries(box):
                if not (run := entry.read()) or run.name in faults:
                    continue  # scores must follow their training
                try:
                    created += store.log(run, entry.artifacts)
                    if run.status != "RUNNING":
                        _remove(entry)
                except Exception as error:
                    # A run that MLflow refuses must not hold up the others, if it still answers.
                    faults[run.name], store = error, Store()
        except Exception as error:
            faults[""] = error
        if faults:
            write_text(describe(next(iter(faults.values()))), box / _FAULT)
        else:
            (box / _FAULT).unlink(missing_ok=True)
    faulthandler.cancel_dump_traceback_later()
    return created


def _remove(entry: Entry) -> None:
    entry.journal.unlink()  # first, so that half of an entry is never sent
    shutil.rmtree(entry.folder, ignore_errors=True)


def _adopt(box: Path) -> None:
    """Take over what could not be sent under other settings, such as a URI since corrected."""
    for other in set(box.parent.glob("*/")) - {box}:
        if (other / _FAULT).exists() or not is_locked(other / _WATCHING):
            for entry in entries(other):
                with suppress(OSError):  # another sender was first
                    if not is_locked(entry.lock):
                        entry.folder.rename(box / entry.folder.name)


def _state(box: Path) -> list[tuple[Entry, int, bool]]:
    """Return each entry, with its length and whether it is still being written."""
    state = []
    for entry in entries(box):
        with suppress(FileNotFoundError):  # `flush` has just sent it
            state.append((entry, entry.journal.stat().st_size, is_locked(entry.lock)))
    return state


def watch(box: Path) -> None:
    """Send whatever changes, until nothing is being written and nothing has changed for a while."""
    seen = None
    # A stage that saw the lock just before its release has started no sender, so look once more.
    while (state := _state(box)) and state != seen:
        # A stage takes the lock for a moment, to see whether it is free.
        with FileLock(box / _WATCHING, timeout=1):
            idle_since = time.monotonic()
            while time.monotonic() - idle_since < IDLE_SECONDS:
                state = _state(box)
                if state and state != seen:
                    send(box)
                if state != seen or any(is_written for *_, is_written in state):
                    seen, idle_since = state, time.monotonic()
                time.sleep(POLL_SECONDS)
                if not (box / _WATCHING).exists():  # the user has deleted MLflow's folder
                    return


def main(mode: str) -> None:
    box = outbox()  # before the settings below, which would change its name
    box.mkdir(parents=True, exist_ok=True)
    # MLflow's own defaults would retry for minutes.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "30")
    # A kept connection would go on reading a database that the user has deleted.
    os.environ.setdefault("MLFLOW_SQLALCHEMYSTORE_POOLCLASS", "NullPool")
    _adopt(box)
    if mode == "watch":
        with suppress(Timeout):  # there is one already
            watch(box)
    else:
        with redirect_stdout(sys.stderr):  # MLflow prints a link to each run
            created = send(box)
        print(created)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The main program of an engine worker. Messages to and from its parent are pickles on its pipes."""

import contextlib
import gc
import os
import pickle
import queue
import shutil
import sys
import threading
import traceback
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar

import cloudpickle

from occusim.energyplus import library
from occusim.energyplus.error_file import failure
from occusim.errors import InputError, OccusimError, SimulationError
from occusim.recent import Recent
from occusim.scratch import keep_scratch_inside

if TYPE_CHECKING:
    from occusim.energyplus.jobs import Job, Trace

Made = TypeVar("Made")
_KEPT_OF_EACH_KIND = 4


class Host:
    """The engine as a task in its own process meets it. `scratch` is removed when the worker ends."""

    def __init__(self, folder: Path, scratch: Path, send: Callable[[str, Any], None]) -> None:
        self.folder, self.scratch, self._send = folder, scratch, send
        self._library = library.load(folder)
        self.version = library.version_of(self._library)
        send("version", self.version)
        from occusim.energyplus.callbacks import load_callbacks

        self._callbacks = load_callbacks(self._library)
        self._kept: dict[str, Recent] = defaultdict(lambda: Recent(_KEPT_OF_EACH_KIND))

    def run(self, jobs: "Sequence[Job]", *, meanwhile: Callable[[], object] | None = None) -> "list[Trace]":
        """Run the jobs in turn. Nothing else can happen meanwhile."""
        return [self._run(job) for job in jobs]

    def _run(self, job: "Job") -> "Trace":
        from occusim.energyplus.session import EngineFailed, Session

        self._send("started", job.folder)
        with contextlib.chdir(job.folder):
            session = Session(self._library, self._callbacks, job)
            try:
                return session.run(os.fsencode(self.folder), lambda percent: self._send("progress", percent))
            except EngineFailed:
                raise failure("EnergyPlus stopped{}", job.folder) from None

    def once(self, kind: str, identity: Hashable, make: Callable[[], Made]) -> Made:
        """Keep the last few things of each kind, for the tasks that follow."""
        return self._kept[kind].get(identity, make)


def _leave(scratch: Path, parents_prefix: str) -> None:
    """The parent is gone, and cannot remove its temporary folders, of which ours is one."""
    for _ in range(3):  # The engine may still be writing there.
        for folder in scratch.parent.glob(f"{parents_prefix}*"):
            shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def _listen(pipe: BinaryIO, inbox: "queue.SimpleQueue[bytes]", leave: Callable[[], None]) -> None:
    """Queue the requests. The pipe closes when the parent ends, however it ends, and then so do we."""
    with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(pipe))
    leave()


def _portable(error: BaseException) -> BaseException:
    """The error, with the traceback that pickling drops, in a form that the parent can load."""
    details = "".join(traceback.format_exception(error))
    try:
        error = pickle.loads(cloudpickle.dumps(error))
    except Exception:
        error = SimulationError(f"{type(error).__name__}: {error}")
    if not isinstance(error, OccusimError):
        error.add_note(f"In the EnergyPlus worker:\n{details}")
    return error


def main(engine_folder: str, scratch: str, parents_prefix: str) -> None:
    # Keep the pipes to ourselves, so that nothing that a controller or the engine prints gets in.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    leave = partial(_leave, Path(scratch), parents_prefix)
    keep_scratch_inside(Path(scratch))

    def send(kind: str, value: Any) -> None:
        sys.stdout.flush()
        try:
            pickle.dump((kind, cloudpickle.dumps(value)), replies)
            replies.flush()
        except OSError:
            leave()

    try:
        host = Host(Path(engine_folder), Path(scratch), send)
        host.scratch.mkdir(0o700)
    except (InputError, OSError) as error:
        return send("error", error)
    # On Windows, loading a library blocks while another thread reads standard input, so listen only now.
    threading.Thread(target=_listen, args=(requests, inbox, leave), daemon=True).start()
    while True:
        message = inbox.get()
        try:
            request = pickle.loads(message)
            send("done", request(host) if callable(request) else host.run([request])[0])
        except BaseException as error:
            send("error", _portable(error))
        gc.collect(0)  # Collections are otherwise rare here, and a parsed model is full of cycles.

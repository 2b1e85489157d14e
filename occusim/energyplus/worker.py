"""The main program of an engine worker. Messages to and from its parent are pickles on its pipes."""

import contextlib
import os
import pickle
import queue
import sys
import threading
import traceback
from pathlib import Path
from typing import Any, BinaryIO

import cloudpickle

from occusim.energyplus import library
from occusim.errors import InputError, OccusimError, SimulationError


def _listen(pipe: BinaryIO, inbox: "queue.SimpleQueue[bytes]") -> None:
    """Queue the jobs. The pipe closes when the parent ends, however it ends, and then so do we."""
    with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(pipe))
    os._exit(0)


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


def main(engine_folder: str) -> None:
    # Keep the pipes to ourselves, so that nothing that a controller or the engine prints gets in.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def send(kind: str, value: Any) -> None:
        sys.stdout.flush()
        try:
            pickle.dump((kind, cloudpickle.dumps(value)), replies)
            replies.flush()
        except OSError:
            os._exit(0)

    try:
        engine = library.load(Path(engine_folder))
    except InputError as error:
        return send("error", error)
    send("version", library.version_of(engine))

    from occusim.energyplus.callbacks import load_callbacks
    from occusim.energyplus.session import EngineFailed, Session

    # On Windows, loading a library blocks while another thread reads standard input, so listen only now.
    callbacks = load_callbacks(engine)
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    while True:
        request = inbox.get()
        try:
            job = pickle.loads(request)
            with contextlib.chdir(job.folder):
                session = Session(engine, callbacks, job)
                trace = session.run(os.fsencode(engine_folder), lambda percent: send("progress", percent))
            send("done", trace)
        except EngineFailed:
            send("failed", None)
        except BaseException as error:
            send("error", _portable(error))

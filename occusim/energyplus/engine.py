"""Running EnergyPlus in worker processes, so that a crash in it is only an error for the caller."""

import contextlib
import json
import os
import pickle
import queue
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import cloudpickle

from occusim.energyplus.library import engine_folder
from occusim.errors import InputError, SimulationError

if TYPE_CHECKING:
    from occusim.energyplus.jobs import Job, Trace

# Unlike multiprocessing, this does not import the caller's script again, so it needs no main guard.
_BOOT = (
    "import gc, json, sys; gc.set_threshold(1_000_000); sys.path[:] = json.loads(sys.argv[1]); "
    "from occusim.energyplus.worker import main; main(sys.argv[2])"
)
_MESSAGE = re.compile(r"^\s*\*\*\s*(Severe|Fatal)\s*\*\*(.*(?:\n\s*\*\*\s+~~~\s+\*\*.*)*)", re.MULTILINE)


def severe_messages(folder: Path) -> list[str]:
    """The Severe and Fatal messages of a run. Continuation lines follow a headline after " | "."""
    log = folder / "eplusout.err"
    text = log.read_text(encoding="utf-8", errors="replace") if log.is_file() else ""
    bodies = ((level, re.sub(r"\*\*\s+~~~\s+\*\*", "|", body)) for level, body in _MESSAGE.findall(text))
    return [f"{level}: {' '.join(body.split())}" for level, body in bodies]


def headline(message: str) -> str:
    """A message without its details, such as times and flows, which differ from run to run."""
    return message.partition(" | ")[0]


def _failure(what: str, job: "Job | None") -> SimulationError:
    messages = list(dict.fromkeys(severe_messages(job.folder))) if job else []
    if len(messages) > 8:
        messages[6:-1] = [f"... and {len(messages) - 7} more"]
    quoted = "".join(f"\n  {message[:600]}" for message in messages)
    return SimulationError(f"{what}{':' + quoted if quoted else '. Its error file has no Severe message.'}")


class _Worker:
    def __init__(self, folder: Path, inbox: "queue.SimpleQueue[tuple[_Worker, str, bytes]]") -> None:
        path = json.dumps([str(Path(entry).resolve()) for entry in sys.path])
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOT, path, str(folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            # Ctrl-C goes to the caller alone, which then ends the workers.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._reader = threading.Thread(target=self._read, args=(inbox,), daemon=True)
        self._reader.start()

    def _read(self, inbox: "queue.SimpleQueue[tuple[_Worker, str, bytes]]") -> None:
        assert self.process.stdout
        with self.process.stdout as pipe, contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                kind, payload = pickle.load(pipe)
                inbox.put((self, kind, payload))
        inbox.put((self, "died", pickle.dumps(None)))

    def send(self, job: "Job") -> None:
        try:
            request = cloudpickle.dumps(job)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"The controller cannot be sent to the engine's process: {error}.") from None
        assert self.process.stdin
        with contextlib.suppress(OSError):  # If the worker has died, its reader says so.
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self._reader.join()
        assert self.process.stdin
        with contextlib.suppress(OSError):
            self.process.stdin.close()


class Engine:
    """Worker processes that each hold one EnergyPlus. They start at once, and end with the `with` block."""

    def __init__(self, install: str | Path | None = None, workers: int = 1) -> None:
        self.folder = engine_folder(install)
        self._inbox: queue.SimpleQueue[tuple[_Worker, str, bytes]] = queue.SimpleQueue()
        self._workers = [_Worker(self.folder, self._inbox) for _ in range(workers)]
        self._version: tuple[int, ...] = ()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        for worker in self._workers:
            worker.stop()

    @property
    def version(self) -> tuple[int, ...]:
        while not self._version:
            self._receive({})
        return self._version

    def run(
        self,
        jobs: "Sequence[Job]",
        on_progress: Callable[[float], None] = lambda _share: None,
        meanwhile: Callable[[], object] | None = None,
    ) -> "list[Trace]":
        """Run the jobs, as many at a time as there are workers, and call `meanwhile` once they are under way."""
        waiting = list(enumerate(jobs))
        running: dict[_Worker, int] = {}
        traces: dict[int, Trace] = {}
        percent = [0] * len(jobs)
        while len(traces) < len(jobs):
            for worker in self._workers:
                if waiting and worker not in running:
                    running[worker], job = waiting.pop(0)
                    worker.send(job)
            if meanwhile:
                meanwhile()
                meanwhile = None
            worker, kind, value = self._receive({worker: jobs[index] for worker, index in running.items()})
            if kind == "progress":
                percent[running[worker]] = value
                on_progress(sum(percent) / len(jobs) / 100)
            elif kind == "done":
                traces[running.pop(worker)] = value
        return [traces[index] for index in range(len(jobs))]

    def _receive(self, running: "dict[_Worker, Job]") -> tuple[_Worker, str, Any]:
        while True:
            with contextlib.suppress(queue.Empty):  # Windows delivers Ctrl-C only between waits.
                worker, kind, payload = self._inbox.get(timeout=0.2)
                break
        value, job = pickle.loads(payload), running.get(worker)
        label = f" ({job.folder.name} run)" if job else ""
        if kind == "version":
            self._version = value
        elif kind == "error":
            raise value
        elif kind == "failed":
            raise _failure(f"EnergyPlus stopped{label}", job)
        elif kind == "died":
            status = worker.process.wait()
            cause = "was killed, perhaps for lack of memory" if status == -9 else f"crashed with status {status}"
            raise _failure(f"The EnergyPlus process{label} {cause}", job)
        return worker, kind, value

"""Running EnergyPlus in worker processes, so that a crash in it is only an error for the caller."""

import contextlib
import json
import os
import pickle
import queue
import shutil
import subprocess
import sys
import threading
import uuid
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeVar

import cloudpickle

from occusim.energyplus.error_file import failure
from occusim.energyplus.library import engine_folder
from occusim.errors import InputError, SimulationError
from occusim.scratch import scratch_prefix

if TYPE_CHECKING:
    from occusim.energyplus.jobs import Job, Trace
    from occusim.energyplus.worker import Host

Made = TypeVar("Made")
# Unlike multiprocessing, this does not import the caller's script again, so it needs no main guard.
_BOOT = (
    "import gc, json, sys; gc.set_threshold(1_000_000); sys.path[:] = json.loads(sys.argv[1]); "
    "from occusim.energyplus.worker import main; main(*sys.argv[2:])"
)
_HUGE_PAGES = "glibc.malloc.hugetlb=1"  # On Linux, this spares each run 30,000 page faults.
_WAIT_S = 0.2


class WorkerDied(SimulationError):
    """The engine's process crashed or was killed."""


class WorkerHung(SimulationError):
    """The engine's process stopped making progress."""


class Simulator(Protocol):
    """An `Engine` or, inside one of its workers, a `Host`."""

    folder: Path

    @property
    def version(self) -> tuple[int, ...]: ...

    def run(self, jobs: "Sequence[Job]", *, meanwhile: Callable[[], object] | None = None) -> "list[Trace]": ...

    def once(self, kind: str, identity: Hashable, make: Callable[[], Made]) -> Made: ...


class _Worker:
    def __init__(self, folder: Path, inbox: "queue.SimpleQueue[tuple[_Worker, str, bytes]]") -> None:
        path = json.dumps([str(Path(entry).resolve()) for entry in sys.path])
        # The worker makes this folder, so that it never exists without someone to remove it.
        self._scratch = Path(f"{scratch_prefix()}{uuid.uuid4().hex[:8]}")
        self.run_folder: Path | None = None
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOT, path, str(folder), self._scratch, scratch_prefix().name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"GLIBC_TUNABLES": _HUGE_PAGES, **os.environ, "OPENBLAS_NUM_THREADS": "1"},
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

    def send(self, job: object) -> None:
        self.run_folder = None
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
        shutil.rmtree(self._scratch, ignore_errors=True)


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
        self.close()

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()

    def once(self, kind: str, identity: Hashable, make: Callable[[], Made]) -> Made:
        """An engine serves one job of the caller's, so it has nothing to keep."""
        return make()

    def call(self, task: "Callable[[Host], Made]", stall_s: float) -> Made:
        """Carry out a task in the first worker's process, unless that is silent for `stall_s`."""
        self._workers[0].send(task)
        while (message := self._receive(stall_s))[1] != "done":
            pass
        return message[2]

    @property
    def version(self) -> tuple[int, ...]:
        while not self._version:
            self._receive()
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
            worker, kind, value = self._receive()
            if kind == "progress":
                percent[running[worker]] = value
                on_progress(sum(percent) / len(jobs) / 100)
            elif kind == "done":
                traces[running.pop(worker)] = value
        return [traces[index] for index in range(len(jobs))]

    def _receive(self, stall_s: float = float("inf")) -> tuple[_Worker, str, Any]:
        waited_s = 0.0  # Counted rather than read off the clock, which runs on while a laptop sleeps.
        while True:
            with contextlib.suppress(queue.Empty):  # Windows delivers Ctrl-C only between waits.
                worker, kind, payload = self._inbox.get(timeout=_WAIT_S)
                break
            if (waited_s := waited_s + _WAIT_S) > stall_s:
                what = f"EnergyPlus{{}} made no progress for {stall_s / 60:g} minutes"
                raise failure(what, self._workers[0].run_folder, WorkerHung)
        value = pickle.loads(payload)
        if kind == "version":
            self._version = value
        elif kind == "started":
            worker.run_folder = value
        elif kind == "error":
            raise value
        elif kind == "died":
            status = worker.process.wait()
            cause = "was killed, perhaps for lack of memory" if status == -9 else f"crashed with status {status}"
            raise failure(f"The EnergyPlus process{{}} {cause}", worker.run_folder, WorkerDied)
        return worker, kind, value

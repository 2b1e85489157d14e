"""Where tasks run: in local engine processes, or in those of a Dask cluster's workers."""

import errno
import itertools
import os
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from occusim.energyplus.engine import Engine, WorkerDied, WorkerHung
from occusim.errors import InputError, OccusimError, SimulationError, optional_module

Label = TypeVar("Label")
Task = Callable[[Any], Any]

MAX_WORKERS = 1024
_ATTEMPTS = 3  # A process that dies once may have been unlucky; one that always dies has a cause in the run.
_TASKS_PER_PROCESS = 200  # EnergyPlus keeps some memory from every run.
_STARTED_EARLY = 4
_CONNECT_S = 15


class _Engines:
    """One pool's engines in this process. A task borrows one."""

    def __init__(self, install: str | None, count: int = 0) -> None:
        self._install, self._lock, self._closed = install, threading.Lock(), False
        self._idle = [Engine(install) for _ in range(count)]
        self._served = dict.fromkeys(self._idle, 0)

    def _borrow(self) -> Engine:
        with self._lock:
            if self._closed:
                raise SimulationError("The study was stopped.")
            engine = self._idle.pop() if self._idle else Engine(self._install)
            self._served[engine] = self._served.get(engine, 0) + 1
            return engine

    def _give_back(self, engine: Engine, sound: bool) -> None:
        with self._lock:
            if sound and self._served.get(engine, _TASKS_PER_PROCESS) < _TASKS_PER_PROCESS:
                return self._idle.append(engine)
            self._served.pop(engine, None)
        engine.close()

    def call(self, task: Task, stall_s: float) -> Any:
        for attempt in range(1, _ATTEMPTS + 1):
            engine, sound = self._borrow(), True
            try:
                return engine.call(task, stall_s)
            except (WorkerDied, WorkerHung) as error:
                sound = False
                if attempt == _ATTEMPTS or isinstance(error, WorkerHung):
                    raise
            finally:
                self._give_back(engine, sound)

    def close(self) -> None:
        with self._lock:
            self._closed, engines, self._served = True, list(self._served), {}
        for engine in engines:
            engine.close()


_ENGINES: dict[str, _Engines] = {}


def _attempt(pool: str, install: str | None, stall_s: float, task: Task) -> Any:
    """The task's result, or the error that says why it has none."""
    try:
        return _ENGINES.setdefault(pool, _Engines(install)).call(task, stall_s)
    except (OccusimError, OSError) as error:
        return error


def _close(pool: str) -> None:
    _ENGINES.setdefault(pool, _Engines(None)).close()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool:
    """Runs tasks, each a function of a `Host`, and holds only a few more than it can run at once."""

    def __init__(
        self,
        workers: int | None = None,
        scheduler: str | None = None,
        install: str | Path | None = None,
        timeout_min: float = 30.0,
    ) -> None:
        if workers is not None and scheduler:
            raise InputError("Give --workers or --scheduler, not both: a cluster has its own workers.")
        if workers is not None and not 1 <= workers <= MAX_WORKERS:
            raise InputError(f"workers must be from 1 to {MAX_WORKERS}, got {workers}.")
        if not timeout_min > 0:
            raise InputError(f"timeout_min must be above 0, got {timeout_min}.")
        self._workers, self._scheduler = workers or usable_cores(), scheduler
        self._arguments = uuid.uuid4().hex, None if install is None else str(install), 60 * timeout_min
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        self._executor: Executor = self._connect() if self._scheduler else ThreadPoolExecutor(self._workers)
        if not self._scheduler:
            self._stack.callback(self._executor.shutdown, cancel_futures=True)
            self._stack.callback(_close, self._arguments[0])
            # The processes load while the caller reads its inputs.
            _ENGINES[self._arguments[0]] = _Engines(self._arguments[1], min(self._workers, _STARTED_EARLY))
        return self

    def __exit__(self, *_exception: object) -> None:
        self._stack.close()

    def _connect(self) -> Executor:
        distributed = optional_module("distributed", "cluster")
        try:
            self._client = distributed.Client(self._scheduler, timeout=_CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {self._scheduler} ({error}). Start one with `dask scheduler`."
            ) from None
        self._stack.enter_context(self._client)
        self._stack.callback(self._close_remote_engines)
        return self._client.get_executor(pure=False)

    def _close_remote_engines(self) -> None:
        with suppress(OSError):  # The cluster may be gone, and its engines with it.
            self._client.run(_close, self._arguments[0], on_error="ignore")

    def width(self) -> int:
        """How many tasks can run at once. A cluster may grow and shrink."""
        return max(sum(self._client.nthreads().values()), 1) if self._scheduler else self._workers

    def _result(self, future: "Future[Any]") -> Any:
        try:
            result = future.result()
        except Exception as error:
            if type(error).__name__ == "KilledWorker":
                return SimulationError(f"Every Dask worker that was given this run died. {error}")
            if self._scheduler:
                raise SimulationError(f"The cluster failed ({error!r}). Run the same command to resume.") from error
            raise
        if isinstance(result, OSError):
            remedy = "Free some space" if result.errno == errno.ENOSPC else "Check that folder"
            raise SimulationError(
                f"A worker cannot write its scratch files: {result}. {remedy}, or name another folder in the "
                "environment variable TMPDIR, and run the same command to resume."
            )
        return result

    def map(self, tasks: Iterable[tuple[Label, Task]]) -> Iterator[tuple[Label, Any]]:
        """Each label with its task's result or `OccusimError`, as they finish."""
        waiting, running = iter(tasks), dict[Future[Any], Label]()
        while True:
            for label, task in itertools.islice(waiting, max(2 * self.width() - len(running), 0)):
                running[self._executor.submit(_attempt, *self._arguments, task)] = label
            if not running:
                return
            for future in wait(running, 0.5, FIRST_COMPLETED).done:  # Windows delivers Ctrl-C only between waits.
                yield running.pop(future), self._result(future)

    def call(self, task: Task) -> Any:
        """The result of one task, or its error raised."""
        ((_, result),) = self.map([(None, task)])
        if isinstance(result, OccusimError):
            raise result
        return result

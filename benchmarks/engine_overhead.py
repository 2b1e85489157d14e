"""What occupants cost beside EnergyPlus itself. Run: python benchmarks/engine_overhead.py

For each case the occupants' actions are recorded once. The same edited model is then run three ways (on Linux):
replaying those actions from a table (the same physics, without our kernel, sensors or log), with
the kernel, and as `occusim run` does it, with the kernel and the log of results.
"""

import argparse
import ctypes
import multiprocessing
import os
import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numba
import numpy as np

import occusim
from occusim.energyplus import library
from occusim.energyplus.callbacks import load_callbacks
from occusim.energyplus.coupling import Coupling
from occusim.energyplus.document import ModelFile
from occusim.energyplus.engine import Engine
from occusim.energyplus.session import Session
from occusim.energyplus.weather import Weather
from occusim.kernel.jit import pointer_cast
from occusim.occupants.scenario import load_scenario

MODELS = library.bundled_package() / "data" / "model"
HOUSE, OFFICE = occusim.template_path("korean-house"), MODELS / "RefBldgMediumOfficeNew2004_Chicago.idf"
CASES = {
    "one-zone house, as-modelled": (HOUSE, "as-modelled", 9),
    "one-zone house, home": (HOUSE, "home", 9),
    "medium office, as-modelled": (OFFICE, "as-modelled", 3),
    "medium office, office": (OFFICE, "office", 3),
}
API = library.load(library.engine_folder())
CALLBACKS = load_callbacks(API)


def stage(idf, scenario_name, folder):
    weather, scenario = Weather.read(occusim.bundled_weather()), load_scenario(scenario_name)
    with Engine() as engine:
        coupling = Coupling(engine, ModelFile.read(idf), weather, scenario)
    return coupling.baseline_job(folder / "baseline"), coupling.occupants_job(folder / "occupants", 0)


def run_job(job):
    os.chdir(job.folder)
    return Session(API, CALLBACKS, job).run(b".", lambda _percent: None)


def replayer(job):
    """A function that runs the job's model with its recorded actions, and returns the CPU time."""
    outputs = run_job(replace(job, recorded_outputs=tuple({drive.output for drive in job.actuations}))).outputs
    table = np.ascontiguousarray(np.array([drive.factor * outputs[drive.output] for drive in job.actuations]).T)
    steps, width = table.shape
    cursor = np.zeros(1 + width, np.int64)  # The step, then the handles.
    integers, floats = (pointer_cast(numba.types.CPointer(kind)) for kind in (numba.int64, numba.float64))
    cursor_address, table_address, set_actuator = cursor.ctypes.data, table.ctypes.data, API.setActuatorValue

    @numba.cfunc("void(voidptr)")
    def replay(state):
        at, values = integers(cursor_address), floats(table_address)
        if 0 <= at[0] < steps:
            for column in range(width):
                set_actuator(state, at[1 + column], values[at[0] * width + column])
            at[0] += 1

    @library.STATE_CALLBACK
    def engage(state):
        if API.apiDataFullyReady(state) and API.kindOfSim(state) == 3:
            handles = [API.getActuatorHandle(state, *map(str.encode, drive.actuator)) for drive in job.actuations]
            cursor[:] = [0, *handles]

    def run(own, keep_alive=table):
        cursor[0] = -1
        state = API.stateNew()
        API.callbackAfterNewEnvironmentWarmupComplete(state, engage)
        API.callbackBeginZoneTimeStepBeforeInitHeatBalance(state, replay.address)
        seconds = bare_run(own, state)
        assert cursor[0] == steps
        return seconds

    return run


def bare_run(job, state):
    os.chdir(job.folder)
    API.setConsoleOutputState(state, 0)
    started = time.process_time()
    status = API.energyplus(state, 6, (ctypes.c_char_p * 6)(b"energyplus", b"-d", b".", b"-w", b"in.epw", b"in.idf"))
    seconds = time.process_time() - started
    API.stateDelete(state)
    assert status == 0
    return seconds


def side_by_side(runs, folder):
    """Each run's CPU time, with all sharing one core at once, so that the machine's drift hits all alike."""
    context = multiprocessing.get_context("fork")
    seconds = context.Array("d", len(runs))

    def work(index, run, job):
        os.sched_setaffinity(0, {0})
        own = shutil.copytree(job.folder, folder / f"copy{index}", dirs_exist_ok=True)
        seconds[index] = run(replace(job, folder=own))

    processes = [context.Process(target=work, args=(index, *run)) for index, run in enumerate(runs)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
        assert process.exitcode == 0
    return list(seconds)


def measure(idf, scenario, repeats, folder):
    baseline, job = stage(idf, scenario, folder)
    runs = {
        "original": (lambda own: bare_run(own, API.stateNew()), baseline),
        "replay": (replayer(job), job),
        "kernel": (lambda own: run_job(own).cpu_s, replace(job, meters=(), variables=(), recorded_outputs=())),
        "kernel and log": (lambda own: run_job(own).cpu_s, job),
    }
    seconds = np.array([side_by_side(runs.values(), folder) for _ in range(repeats)])
    os.chdir(Path(__file__).parent)
    return dict(zip(runs, seconds.T, strict=True))


def added(share):
    return f"{100 * np.median(share):+.1f} % ({100 * share.min():+.1f} to {100 * share.max():+.1f})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="part of a case's name")
    only = parser.parse_args().only
    print("| Case | Original model, s | Replay, s | Kernel | Kernel and log |\n|---|---|---|---|---|")
    for name, case in CASES.items():
        if only in name:
            with tempfile.TemporaryDirectory() as scratch:
                s = measure(*case, Path(scratch))
            shares = " | ".join(added(s[run] / s["replay"] - 1) for run in ("kernel", "kernel and log"))
            print(f"| {name} | {np.median(s['original']):.2f} | {np.median(s['replay']):.2f} | {shares} |", flush=True)

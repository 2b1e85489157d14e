"""Run many households through a building and its variants."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from occusim.energyplus.results import RunResult
from occusim.errors import InputError, SimulationError
from occusim.files import replaced_file, write_summary
from occusim.scratch import scratch_folder
from occusim.simulation import Progress, run
from occusim.study.cases import WEATHER_FILE, make_cases
from occusim.study.design import Study
from occusim.study.pool import Pool
from occusim.study.results import (
    StudyResult,
    parse_run_id,
    read_result,
    run_id,
    stored_cases,
    stored_inputs,
    stored_ranges,
)
from occusim.study.running import Runner
from occusim.study.sampling import BATCH_SIZE
from occusim.study.store import BASELINE, HOURLY, Store, open_store


def _write_hourly(store: Store, path: Path) -> None:
    """A run at a time, so that memory does not grow with the study."""
    schema = pa.schema([("run", pa.string()), ("time", pa.timestamp("s")), *((name, pa.float32()) for name in HOURLY)])
    with parquet.ParquetWriter(path, schema, compression="zstd", use_dictionary=["run"]) as writer:
        for case, household, record in store.records(hourly=True):
            if household == BASELINE:  # It comes first in its case.
                days = np.array(record.dates, "datetime64[s]")
                times = (days[:, None] + np.arange(24) * np.timedelta64(3600, "s")).ravel()
            if record.hourly and len(record.hourly) == 4 * len(HOURLY) * len(times):
                series = np.frombuffer(record.hourly, "<f4").reshape(len(HOURLY), -1)
                writer.write_table(
                    pa.table([pa.repeat(run_id(case, household), len(times)), times, *series], schema=schema)
                )


def _write_files(result: StudyResult, store: Store, folder: Path) -> None:
    from occusim.report.study import write_study_report

    writers: dict[str, Callable[[Path], object]] = {
        "runs.parquet": lambda path: result.runs.to_parquet(path, index=False),
        "baselines.parquet": lambda path: result.baselines.to_parquet(path, index=False),
        "study.json": lambda path: write_summary(path, "study", result.summary()),
        "report.html": lambda path: write_study_report(result, path),
    }
    if store.fact("settings")["hourly"]:
        writers["hourly.parquet"] = lambda path: _write_hourly(store, path)
    for name, write in writers.items():
        try:
            with replaced_file(folder / name) as path:
                write(path)
        except OSError as error:
            raise SimulationError(
                f"Cannot write {folder / name}: {error.strerror or error}. Free some space, or close the program "
                "that has it open, and run the same command again. The finished runs are kept."
            ) from None


def run_study(
    study: Study | str | Path,
    out: str | Path,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    timeout_min: float = 30.0,
    energyplus: str | Path | None = None,
    progress: Progress = lambda _share: None,
) -> StudyResult:
    """Run a study, or resume or extend the one in `out`. Failed runs are counted in the result, and tried again.

    Parameters
    ----------
    study
        A `Study`, or its TOML file.
    workers, scheduler
        The number of local processes (by default one for each core), or else the address of a Dask scheduler.
    timeout_min
        A run that makes no progress for this long is stopped, and recorded as failed.
    energyplus
        The folder of your own EnergyPlus install, on the workers' computers.
    """
    study, folder = study if isinstance(study, Study) else Study.load(study), Path(out).resolve()
    with ExitStack() as stack:
        with Pool(workers, scheduler, energyplus, timeout_min) as pool:
            cases = make_cases(study)
            store = stack.enter_context(open_store(folder, write=True))
            Runner(study, cases, store, pool).run(progress)
        result = read_result(store, folder)
        _write_files(result, store, folder)
    return result


def load_study(folder: str | Path) -> StudyResult:
    """The runs that a study's folder holds, whether or not the study was finished."""
    with open_store(Path(folder)) as store:
        return read_result(store, Path(folder).resolve())


def replay_run(
    folder: str | Path,
    run_name: str,
    *,
    out: str | Path | None = None,
    allow_fmus: bool = False,
    energyplus: str | Path | None = None,
    progress: Progress = lambda _share: None,
) -> RunResult:
    """Simulate one run of a study again, from the inputs stored with it, as `run` would.

    An FMU is a program, so one that is stored in a study runs only with `allow_fmus`.
    """
    case, household = parse_run_id(run_name)
    number, place = divmod(household, BATCH_SIZE)
    with open_store(Path(folder)) as store:
        cases, spans, batch = stored_cases(store), stored_ranges(store), store.batches().get(number)
        if not 0 <= case < len(cases) or batch is None or household >= store.fact("households"):
            raise InputError(f"{folder} has no run {run_name}. The column `run` of its runs.parquet lists them.")
        inputs = stored_inputs(store, cases[case])
    with scratch_folder() as scratch:
        files = inputs.unpack(Path(scratch))
        scenario = inputs.scenario(files)
        if scenario.fmus and not allow_fmus:
            raise InputError("This study holds FMUs, which are programs. If you trust them, add --allow-fmus.")
        model = inputs.model(
            files, {n: spans[n].at(share) for n, share in zip(spans, batch.shares[place], strict=True)}
        )
        model.path.write_bytes(model.text.encode())
        weather = (files / WEATHER_FILE).rename(files / f"{Path(inputs.case.weather).name}.epw")
        return run(
            model.path,
            weather,
            scenario=scenario,
            seed=batch.seeds[place],
            annual=inputs.case.annual,
            out=out,
            energyplus=energyplus,
            progress=progress,
        )

"""Run a model twice, as it is and with occupants, and compare."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from occusim.energyplus import results
from occusim.energyplus.coupling import Coupling
from occusim.energyplus.engine import Engine
from occusim.energyplus.foreign import ModelSource, model_file
from occusim.energyplus.jobs import Controller
from occusim.energyplus.results import RunResult
from occusim.energyplus.setting import provenance
from occusim.energyplus.weather import Weather
from occusim.files import new_folder, write_summary
from occusim.fmi.hosting import hosted_fmus
from occusim.occupants.plan import check_seed
from occusim.occupants.scenario import Scenario, load_scenario
from occusim.scratch import scratch_folder

Progress = Callable[[float], None]


def _write_files(result: RunResult, folder: Path) -> None:
    from occusim.report.run import write_run_report
    from occusim.report.tables import write_csv, write_hourly_csv

    with ThreadPoolExecutor(1) as thread:  # Arrow writes without the interpreter, while the report is drawn.
        files = [
            thread.submit(write_hourly_csv, outcome.series, outcome.zones, folder / f"{name}.csv")
            for name, outcome in (("baseline", result.baseline), ("occupants", result.occupants))
        ]
        if result.occupants.people is not None:
            write_csv(result.occupants.people.reset_index(), folder / "people.csv")
        write_run_report(result, folder / "report.html")
        for file in files:
            file.result()
    write_summary(folder / "run.json", "run", result.summary())


def run(
    idf: ModelSource,
    weather: str | Path,
    *,
    scenario: Scenario | str | Path = "as-modelled",
    seed: int = 0,
    annual: bool = False,
    open_loop: bool = False,
    out: str | Path | None = None,
    controllers: Iterable[Controller] | Controller = (),
    energyplus: str | Path | None = None,
    progress: Progress = lambda _share: None,
) -> RunResult:
    """Simulate a model as it is and with occupants.

    Parameters
    ----------
    idf, weather
        An IDF or epJSON file (or an eppy `IDF` or idfkit document), and an EPW file. Neither is changed.
    scenario
        "as-modelled", "home", "office", a TOML file or a `Scenario`.
    seed
        Picks the occupants. The same seed gives the same result.
    annual
        Run 1 January to 31 December instead of the model's run periods.
    open_loop
        Leave out what reacts to the rooms, as `add_schedules` does.
    out
        A new folder for the report, the CSV files and the engine's output. Without it nothing is kept.
    controllers
        Your own Python control, which acts beside the occupants.
    energyplus
        The folder of your own EnergyPlus install.
    progress
        Called with the share of the simulations that is done.
    """
    seed, chosen = check_seed(seed), load_scenario(scenario)
    controllers = [controllers] if isinstance(controllers, Controller) else list(controllers)
    chosen = chosen.open_loop() if open_loop else chosen
    with ExitStack() as stack:
        scratch: Any = scratch_folder() if out is None else new_folder(Path(out))
        folder = Path(stack.enter_context(scratch))
        kept = None if out is None else Path(out).resolve()
        with Engine(energyplus, workers=2) as engine:
            model, epw = model_file(idf), Weather.read(weather)
            coupling = Coupling(engine, model, epw, chosen, annual=annual, controllers=controllers)
            plan, zones = coupling.plan, coupling.zones
            hosted, fmu_messages = hosted_fmus(chosen.fmus, plan.calendar, stack)
            plain = coupling.baseline_job(folder / "baseline")
            lived_in = coupling.occupants_job(folder / "occupants", seed, [*controllers, *hosted])
            traces = engine.run((plain, lived_in), progress, lambda: kept and import_module("occusim.report.run"))
            record = provenance(model, epw, chosen, seed, engine)

        comfort = results.comfort_temperatures(traces[1], plan)
        baseline = coupling.outcome(plain, traces[0], comfort, folder=kept and kept / "baseline")
        occupants = coupling.outcome(lived_in, traces[1], comfort, baseline.in_use_h, kept and kept / "occupants")
        messages = [*coupling.messages, *fmu_messages, *coupling.faults(traces[1], occupants, baseline.severe)]
        table = pd.DataFrame(
            [(plan.uses.get(z.name, ""), z.multiplier, coupling.wiring.openable_m2.get(z.name, np.nan)) for z in zones],
            pd.Index([zone.name for zone in zones], name="zone"),
            ["use", "multiplier", "openable_m2"],
        )
        result = RunResult(
            baseline, occupants, table, chosen, messages, record, traces[1].controllers[: len(controllers)], kept
        )
        if kept:
            _write_files(result, folder)
    return result

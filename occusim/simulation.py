"""Run a model twice, as it is and with occupants, and compare."""

import json
import tempfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from occusim.energyplus import results
from occusim.energyplus.engine import Engine, headline, severe_messages
from occusim.energyplus.foreign import ModelSource, model_file
from occusim.energyplus.jobs import Controller, Job
from occusim.energyplus.results import RunResult
from occusim.energyplus.setting import Setting, provenance, read_setting
from occusim.energyplus.survey import ems_actuators
from occusim.energyplus.weather import Weather
from occusim.energyplus.wiring import wire
from occusim.errors import InputError, SimulationError
from occusim.files import new_folder
from occusim.fmi.hosting import controller_for
from occusim.occupants.binding import build_plan
from occusim.occupants.plan import Plan, check_seed
from occusim.occupants.scenario import Scenario, load_scenario

Progress = Callable[[float], None]


def _check_controllers(controllers: Sequence[Controller], setting: Setting) -> None:
    taken = set(ems_actuators(setting.document))
    for controller in controllers:
        for name, actuator in controller.actuators.items():
            if tuple(part.upper() for part in actuator) in taken:
                raise InputError(
                    f"The model's own EMS drives {actuator} and would override the controller's {name!r}. "
                    "Remove one of them."
                )


def make_jobs(
    setting: Setting, plan: Plan, weather: Weather, seed: int, folder: Path
) -> tuple[Job, Job, dict[str, float]]:
    """Stage the baseline and the occupants' run in `folder`. Also gives each zone's openable area."""
    prepared = setting.prepared
    wiring = wire(plan, setting.document, setting.survey)
    baseline = Job(
        prepared.stage(folder / "baseline", weather),
        prepared.model.run_name,
        len(plan.calendar.dates) + 1,
        results.METERS,
        results.variables_to_record(setting.survey.zones, plan),
    )
    occupants = replace(
        baseline,
        folder=prepared.stage(folder / "occupants", weather, prepared.model.with_document(setting.document)),
        block=plan.block,
        seed=seed,
        sensors=wiring.sensors,
        actuations=wiring.actuations,
        recorded_outputs=results.outputs_to_record(plan),
    )
    return baseline, occupants, wiring.openable_m2


def _write_files(result: RunResult, folder: Path) -> None:
    from occusim.report.run import write_run_report
    from occusim.report.tables import write_hourly_csv

    with ThreadPoolExecutor(1) as thread:  # Arrow writes without the interpreter, while the report is drawn.
        files = [
            thread.submit(write_hourly_csv, outcome.series, outcome.zones, folder / f"{name}.csv")
            for name, outcome in (("baseline", result.baseline), ("occupants", result.occupants))
        ]
        write_run_report(result, folder / "report.html")
        for file in files:
            file.result()
    summary = {"format": "occusim-run", "version": 1} | result.summary()
    (folder / "run.json").write_text(json.dumps(summary, indent=1), encoding="utf-8")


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
        scratch: Any = tempfile.TemporaryDirectory(prefix="occusim-") if out is None else new_folder(Path(out))
        folder = Path(stack.enter_context(scratch))
        kept = None if out is None else Path(out).resolve()
        with Engine(energyplus, workers=2) as engine:
            model, epw = model_file(idf), Weather.read(weather)
            claimed = [actuator for controller in controllers for actuator in controller.actuators.values()]
            claimed += [actuator for fmu in chosen.fmus for actuator in fmu.outputs.values()]
            setting = read_setting(engine, model, epw, chosen, annual=annual, claimed=claimed)
            own_controllers, coupled = len(controllers), []
            for fmu in chosen.fmus:
                unpacked = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="occusim-")))
                controller, message = controller_for(fmu, setting.calendar, unpacked)
                controllers.append(controller)
                coupled.append(message)
            _check_controllers(controllers, setting)
            zones = setting.survey.zones
            plan = build_plan(chosen, zones, setting.calendar)
            plain, lived_in, openable_m2 = make_jobs(setting, plan, epw, seed, folder)
            jobs = plain, replace(lived_in, controllers=tuple(controllers))
            traces = engine.run(jobs, progress, meanwhile=lambda: kept and import_module("occusim.report.run"))
            record = provenance(model, epw, chosen, seed, engine)

        if any(len(trace.days) != len(plan.calendar.dates) for trace in traces):
            raise SimulationError("EnergyPlus ended before the last day of the run period. Does an EMS stop it?")
        comfort = results.comfort_temperatures(traces[1], plan)
        baseline = results.outcome(
            traces[0], plan, zones, comfort, severe_messages(plain.folder), kept and kept / "baseline"
        )
        severe = severe_messages(lived_in.folder)
        occupants = results.outcome(traces[1], plan, zones, comfort, severe, kept and kept / "occupants", baseline)
        messages = [*setting.prepared.messages, *plan.messages, *coupled]
        messages += results.silent_faults(traces[1], plan, zones, occupants.zones)
        known = {headline(text) for text in baseline.severe}
        messages += [f"Only with occupants: {text}" for text in occupants.severe if headline(text) not in known][:10]
        messages += [f"In the baseline too: {text}" for text in sorted(known)][:10]
        table = pd.DataFrame(
            [(plan.uses.get(z.name, ""), z.multiplier, openable_m2.get(z.name, np.nan)) for z in zones],
            pd.Index([zone.name for zone in zones], name="zone"),
            ["use", "multiplier", "openable_m2"],
        )
        result = RunResult(
            baseline, occupants, table, chosen, messages, record, traces[1].controllers[:own_controllers], kept
        )
        if kept:
            _write_files(result, folder)
    return result

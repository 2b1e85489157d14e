"""The work of a study that is done inside an engine's process."""

import errno
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from occusim.energyplus import results
from occusim.energyplus.coupling import Coupling
from occusim.energyplus.results import Outcome
from occusim.energyplus.setting import versions
from occusim.energyplus.weather import Weather
from occusim.energyplus.worker import Host
from occusim.errors import InputError, OccusimError, SimulationError
from occusim.kernel.jit import DIGEST
from occusim.kernel.layout import table_of
from occusim.occupants.calendar import Floats
from occusim.occupants.plan import PlanWriter
from occusim.occupants.scenario import Scenario
from occusim.scratch import scratch_folder
from occusim.study.cases import WEATHER_FILE, Inputs
from occusim.study.design import Value
from occusim.study.sampling import Batch, candidate_seeds, choose_batch
from occusim.study.store import HOURLY, Record
from occusim.study.traits import traits_of

_MONTHLY = ("heating_kwh", "electricity_kwh")
_LEAST_FREE_BYTES = 5_000_000


def start_up(host: Host, *, inputs: Inputs) -> dict[str, str]:
    """Get ready for a case, and give the versions that the results depend on."""
    with suppress(OccusimError):  # The case's own runs will report it.
        _coupled(host, inputs, {})
    return _software(host)


def _software(host: Host) -> dict[str, str]:
    return host.once("software", None, lambda: versions(host) | {"kernel": DIGEST})


def software_changes(then: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """The differences that would change results."""
    differing = (name for name in ("energyplus", "occusim", "kernel") if then[name] != now[name])
    return [f"the version of {name} ({then[name]} then, {now[name]} now)" for name in differing]


def _opened(host: Host, inputs: Inputs) -> tuple["tempfile.TemporaryDirectory[str]", Weather, Scenario]:
    """The case's files, in a folder that goes when the worker forgets them."""

    def unpack() -> tuple["tempfile.TemporaryDirectory[str]", Weather, Scenario]:
        holder = scratch_folder()
        folder = inputs.unpack(Path(holder.name))
        return holder, Weather.read(folder / WEATHER_FILE), inputs.scenario(folder)

    return host.once("inputs", tuple(inputs.case.files.items()), unpack)


def _coupled(host: Host, inputs: Inputs, sampled: Mapping[str, Value]) -> tuple[Coupling, Scenario]:
    holder, weather, scenario = _opened(host, inputs)

    def couple() -> Coupling:
        model = inputs.model(Path(holder.name), sampled)
        return Coupling(host, model, weather, scenario, annual=inputs.case.annual, reports=False)

    return couple() if sampled else host.once(
        "coupling", (holder.name, inputs.case.model_dump_json()), couple
    ), scenario


def replaced_setpoints(host: Host, *, inputs: Inputs, sampled: Mapping[str, Value]) -> dict[str, float]:
    return _coupled(host, inputs, sampled)[0].plan.replaced_setpoints_c


def _hourly(outcome: Outcome, steps_per_hour: int) -> Floats:
    sums = outcome.series[list(HOURLY)].to_numpy().T.reshape(len(HOURLY), -1, steps_per_hour).sum(axis=2)
    return sums / [[1 if name.endswith("_kwh") else steps_per_hour] for name in HOURLY]


def _outputs(outcome: Outcome, coupling: Coupling, hourly: Floats) -> dict[str, float]:
    outputs = {name: value for name, value in outcome.summary().items() if isinstance(value, float)}
    del outputs["simulation_s"]  # A table must not depend on the computer.
    outputs |= {f"{use}_kwh": outcome.end_uses_kwh[use] for use in outcome.end_uses_kwh if use != "heating"}
    outputs["peak_heating_kw"] = float(hourly[HOURLY.index("heating_demand_kwh")].max())
    copies = pd.Series({zone.name: zone.multiplier for zone in coupling.zones})
    means: Any = outcome.zones.mean()
    for action in (name for name in results.ACTIONS if name in means):
        outputs[action] = float(np.average(means[action], weights=copies[means[action].index]))
    months = np.repeat(coupling.plan.calendar.dates.astype("datetime64[M]").astype(int) % 12, 24)
    for name in _MONTHLY:
        totals = np.bincount(months, hourly[HOURLY.index(name)], 12)
        outputs |= {f"{name}_{month + 1:02d}": float(totals[month]) for month in np.unique(months)}
    return outputs


def simulate(
    host: Host,
    *,
    inputs: Inputs,
    seed: int | None,
    sampled: Mapping[str, Value],
    baseline: Record | None = None,
    hourly: bool = False,
    software: Mapping[str, str] | None = None,
) -> Record:
    """One run with occupants or, with no seed, the baseline."""
    if software and (changes := software_changes(software, _software(host))):
        raise InputError(f"A worker has other software than the study began with: {', '.join(changes)}.")
    folder = host.scratch / ("baseline" if seed is None else "occupants")
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        try:
            coupling, scenario = _coupled(host, inputs, sampled)
            plan, hosted = coupling.plan, list[Any]()
            if scenario.fmus and seed is not None:
                from occusim.fmi.hosting import hosted_fmus

                hosted = hosted_fmus(scenario.fmus, plan.calendar, stack)[0]
            job = coupling.baseline_job(folder) if seed is None else coupling.occupants_job(folder, seed, hosted)
            (trace,) = host.run([job])
        except SimulationError:
            if shutil.disk_usage(host.scratch).free < _LEAST_FREE_BYTES:  # No fault of this run.
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(host.scratch)) from None
            raise
        if seed is None:
            outdoors = {"temp_outdoor": trace.variables[results.OUTDOOR]}
            comfort = PlanWriter(plan.calendar).finish().simulate(0, outdoors)[0][:, 0]
        else:
            comfort = results.comfort_temperatures(trace, plan)
        outcome = coupling.outcome(job, trace, comfort, baseline.outputs.get("in_use_h") if baseline else None)
    series = _hourly(outcome, plan.calendar.steps_per_hour)
    outputs, packed = _outputs(outcome, coupling, series), series.astype("<f4").tobytes() * hourly
    if seed is None:
        dates = plan.calendar.dates.astype(str).tolist()
        return Record(
            outputs,
            coupling.messages,
            severe=outcome.severe,
            dates=dates,
            replaced_setpoints_c=plan.replaced_setpoints_c,
            hourly=packed,
        )
    return Record(outputs, coupling.faults(trace, outcome, baseline.severe if baseline else ()), hourly=packed)


def draw_batch(
    host: Host, *, scenarios: Sequence[Inputs], seed: int, number: int, dimensions: int, sampling: str
) -> Batch:
    """Screen candidates under one case of each scenario, and choose the batch `number` from them."""
    couplings = {inputs.case.scenario: _coupled(host, inputs, {})[0] for inputs in scenarios}
    random = np.random.default_rng([seed, number])
    people = max((len(table_of(coupling.plan.block, "person")) for coupling in couplings.values()), default=0)
    seeds = candidate_seeds(random, people)
    traits = {label: traits_of(coupling.plan, coupling.zones, seeds) for label, coupling in couplings.items()}
    return choose_batch(random, seeds, traits, dimensions, sampling)

"""Ask the engine itself for the calendar and the values of the model's schedules.

The probe is a model with only schedules and calendar objects. It runs in a fraction of a second,
and in an engine of any version, since those objects hardly change.
"""

from collections.abc import Callable, Iterable
from pathlib import Path

import idfkit
import numpy as np

from occusim.energyplus.document import SCHEDULE_TYPES, Document, by_name, clone, objects
from occusim.energyplus.engine import Engine
from occusim.energyplus.jobs import Job, Trace
from occusim.energyplus.preparation import Prepared
from occusim.energyplus.weather import Weather
from occusim.errors import SimulationError
from occusim.occupants.calendar import Calendar

_CALENDAR_TYPES = (
    "Timestep",
    "PerformancePrecisionTradeoffs",
    "RunPeriod",
    "RunPeriodControl:SpecialDays",
    "RunPeriodControl:DaylightSavingTime",
    "ScheduleTypeLimits",
    "Schedule:Day:Hourly",
    "Schedule:Day:Interval",
    "Schedule:Day:List",
    "Schedule:Week:Daily",
    "Schedule:Week:Compact",
)


def _probe_text(document: Document, schedules: list[str], version: tuple[int, ...]) -> str:
    probe = idfkit.new_document(version=(version[0], version[1], 0), strict=False)
    known = by_name(document, *SCHEDULE_TYPES)
    for item in (*objects(document, *_CALENDAR_TYPES), *(known[name] for name in schedules)):
        clone(probe, item, str(item.name))
    return idfkit.write_idf(probe)


def calendar_of(trace: Trace, weather: Weather, schedules: dict[str, np.ndarray]) -> Calendar:
    year, month, day, day_of_week, holiday, dst, environment = trace.days.T
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    temp_daily_mean, temp_running_mean = weather.history(100 * month + day)
    return Calendar(
        steps_per_hour=trace.steps_per_hour,
        dates=months.astype("datetime64[D]") + (day - 1),
        weekday=(day_of_week + 5) % 7,  # The engine counts from Sunday as 1.
        holiday=holiday == 1,
        dst=dst != 0,
        starts_period=np.diff(environment, prepend=-1) != 0,
        temp_daily_mean=temp_daily_mean,
        temp_running_mean=temp_running_mean,
        schedules=schedules,
    )


def probe(
    engine: Engine,
    prepared: Prepared,
    document: Document,
    weather: Weather,
    schedules: Iterable[str],
    folder: Path,
    meanwhile: Callable[[], object] | None = None,
) -> Calendar:
    """The calendar of the model's run periods, with the named schedules. `folder` is made for the run."""
    # The engine ignores case for ASCII letters only, so ask for each name as its object spells it.
    known = by_name(document, *SCHEDULE_TYPES)
    names = list(dict.fromkeys(name.upper() for name in schedules))
    model = prepared.model.with_text(_probe_text(document, names, engine.version))
    variables = tuple(("Schedule Value", str(known[name].name)) for name in names)
    job = Job(prepared.stage(folder, weather, model), model.run_name, prepared.most_days, variables=variables)
    (trace,) = engine.run([job], meanwhile=meanwhile)
    if missing := [key for _, key in set(variables) - trace.variables.keys()]:
        raise SimulationError(f"EnergyPlus gives no values for the schedules {missing}.")
    values = {name: np.ascontiguousarray(trace.variables[pair]) for name, pair in zip(names, variables, strict=True)}
    return calendar_of(trace, weather, values)

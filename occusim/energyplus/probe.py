"""Ask the engine itself for the calendar and the values of the model's schedules.

The probe is a model with only schedules and calendar objects. It runs in a fraction of a second,
and in an engine of any version, since those objects hardly change.
"""

from collections.abc import Callable, Iterable
from pathlib import Path

import idfkit
import numpy as np

from occusim.energyplus.document import SCHEDULE_TYPES, Document, add, by_name, clone, key, number, objects
from occusim.energyplus.engine import Simulator
from occusim.energyplus.jobs import Job, Trace
from occusim.energyplus.preparation import Prepared
from occusim.energyplus.weather import Weather
from occusim.errors import SimulationError
from occusim.occupants.calendar import Calendar, year_day
from occusim.scratch import scratch_folder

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
_MILD_DAY = {
    "maximum_dry_bulb_temperature": 20,
    "humidity_condition_type": "WetBulb",
    "wetbulb_or_dewpoint_at_maximum_dry_bulb": 15,
    "wind_speed": 1,
    "wind_direction": 0,
}


def _run_probe(
    engine: Simulator,
    prepared: Prepared,
    document: Document,
    weather: Weather,
    schedules: Iterable[str],
    design_days: bool,
    meanwhile: Callable[[], object] | None = None,
) -> tuple[Trace, dict[str, np.ndarray]]:
    # The engine ignores case for ASCII letters only, so ask for each name as its object spells it.
    known = by_name(document, *SCHEDULE_TYPES)
    wanted = {name.upper(): known[name.upper()] for name in schedules}
    model = idfkit.new_document(version=(engine.version[0], engine.version[1], 0), strict=False)
    for item in (*objects(document, *_CALENDAR_TYPES), *wanted.values()):
        if not (design_days and item.obj_type.startswith("RunPeriod")):
            clone(model, item, str(item.name))
    keys = design_day_keys(document) if design_days else []
    for index, (month, day, day_type) in enumerate(keys):
        add(
            model,
            "SizingPeriod:DesignDay",
            f"Day {index}",
            month=month,
            day_of_month=day,
            day_type=day_type,
            **_MILD_DAY,
        )
    if design_days:
        add(model, "Site:Location", "Anywhere")
    variables = tuple(("Schedule Value", str(item.name)) for item in wanted.values())
    probed = prepared.model.with_text(idfkit.write_idf(model))

    def simulate() -> Trace:
        with scratch_folder() as scratch:
            folder = prepared.stage(Path(scratch) / "calendar", weather, probed)
            job = Job(folder, "in.idf", len(keys) or prepared.most_days, variables=variables, design_days=design_days)
            return engine.run([job], meanwhile=meanwhile)[0]

    trace = engine.once("probe", (probed.text, weather.sha256, tuple(prepared.files.items())), simulate)
    if missing := [key for _, key in set(variables) - trace.variables.keys()]:
        raise SimulationError(f"EnergyPlus gives no values for the schedules {missing}.")
    return trace, {
        name: np.ascontiguousarray(trace.variables[pair]) for name, pair in zip(wanted, variables, strict=True)
    }


def calendar_of(trace: Trace, weather: Weather, schedules: dict[str, np.ndarray]) -> Calendar:
    year, month, day, day_of_week, holiday, dst, environment = trace.days.T
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    unknown = np.full(len(day), np.nan)
    calendar = Calendar(
        steps_per_hour=trace.steps_per_hour,
        dates=months.astype("datetime64[D]") + (day - 1),
        weekday=(day_of_week + 5) % 7,  # The engine counts from Sunday as 1.
        holiday=holiday == 1,
        dst=dst != 0,
        starts_period=np.diff(environment, prepend=-1) != 0,
        temp_daily_mean=unknown,
        temp_running_mean=unknown,
        schedules=schedules,
    )
    return weather.on(calendar)


def probe(
    engine: Simulator,
    prepared: Prepared,
    document: Document,
    weather: Weather,
    schedules: Iterable[str],
    meanwhile: Callable[[], object] | None = None,
) -> Calendar:
    """The calendar of the model's run periods, with the named schedules."""
    trace, values = _run_probe(engine, prepared, document, weather, schedules, False, meanwhile)
    return calendar_of(trace, weather, values)


def design_day_keys(document: Document) -> list[tuple[int, int, str]]:
    """Each different month, day and day type among the design days."""
    days = objects(document, "SizingPeriod:DesignDay")
    return list(
        dict.fromkeys((int(number(d, "month")), int(number(d, "day_of_month")), key(d, "day_type")) for d in days)
    )


def probe_design_days(
    engine: Simulator, prepared: Prepared, document: Document, weather: Weather, schedules: Iterable[str]
) -> dict[tuple[int, str], dict[str, np.ndarray]]:
    """The schedules' values on each design day, by (day of a leap year, day type)."""
    keys = design_day_keys(document)
    values = _run_probe(engine, prepared, document, weather, schedules, True)[1] if keys else {}
    return {
        (int(year_day(month, day)), day_type): {
            name: days.reshape(len(keys), -1)[index] for name, days in values.items()
        }
        for index, (month, day, day_type) in enumerate(keys)
    }

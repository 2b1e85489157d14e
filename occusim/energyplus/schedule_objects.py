"""Write generated values into a model, so that any plain EnergyPlus follows them."""

import hashlib
import io
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from occusim.energyplus import ems
from occusim.energyplus.document import SCHEDULE_TYPES, Document, add, by_name, key, objects
from occusim.energyplus.edits import PREFIX, Editor
from occusim.errors import InputError
from occusim.occupants.calendar import YEAR_DAYS, Calendar

Year = NDArray[np.float32]  # A value for each step of a leap year.
DesignDays = Mapping[tuple[int, str], Mapping[str, NDArray[np.float64]]]  # By (day of the year, day type) and schedule.

DECIMALS = 6
_FIRST_STANDARD_TIME_VERSION = (22, 1)


def reads_the_clock(document: Document, inline: bool) -> bool:
    """Whether the engine will read our values an hour ahead in daylight saving time."""
    return inline or document.version < _FIRST_STANDARD_TIME_VERSION


def year_rows(calendar: Calendar, on_the_clock: bool) -> NDArray[np.int64]:
    """The row of a leap year from which the engine reads each simulated step."""
    rows = calendar.year_days[:, None] * calendar.steps_per_day + np.arange(calendar.steps_per_day)
    rows += on_the_clock * calendar.dst[:, None] * calendar.steps_per_hour
    return np.asarray(rows.ravel() % (YEAR_DAYS * calendar.steps_per_day))


def check_one_value_per_date(calendar: Calendar) -> None:
    kinds = set(zip(calendar.year_days.tolist(), calendar.weekday.tolist(), strict=True))
    if len(kinds) > len(set(calendar.year_days.tolist())):
        raise InputError(
            "The run periods meet the same date on different weekdays, but a schedule holds one value per date. "
            "Use --annual, keep to one year, or use `occusim run`."
        )


def add_schedule_file(
    document: Document, editor: Editor, values: Mapping[str, Year], headings: Sequence[str], steps_per_hour: int
) -> tuple[str, bytes]:
    """Make an EMS program copy a CSV's columns into the named schedules, in run periods only.

    Returns the CSV's name and contents. The engine looks in the working directory first, so the
    name carries a digest that no stale file can share.
    """
    import pyarrow as pa
    from pyarrow import csv

    buffer = io.BytesIO()
    buffer.write((",".join(re.sub(r'[",\n]', " ", heading) for heading in headings) + "\n").encode())
    csv.write_csv(pa.table(list(values.values()), names=list(values)), buffer, csv.WriteOptions(include_header=False))
    contents = buffer.getvalue()
    file_name = f"{PREFIX}-schedules-{hashlib.sha1(contents, usedforsecurity=False).hexdigest()[:8]}.csv"

    standard_time = {} if reads_the_clock(document, False) else {"adjust_schedule_for_daylight_savings": "No"}
    targets, sensors = by_name(document, *SCHEDULE_TYPES), {}
    for column, name in enumerate(values, start=1):
        source = f"{PREFIX} column {column}"
        add(
            document,
            "Schedule:File",
            source,
            schedule_type_limits_name=editor.any_number(),
            file_name=file_name,
            column_number=column,
            rows_to_skip_at_top=1,
            number_of_hours_of_data=24 * YEAR_DAYS,
            column_separator="Comma",
            interpolate_to_timestep="Yes",  # Averages if the time step is later made longer.
            minutes_per_item=60 // steps_per_hour,
            **standard_time,
        )
        actuator = targets[name.upper()].obj_type, "Schedule Value", name
        sensors[actuator] = ems.add_sensor(document, f"{PREFIX}_column_{column}", "Schedule Value", source)
    ems.drive_in_run_period(document, sensors)
    return file_name, contents


def check_inline(document: Document) -> None:
    """Without EMS, only its day type can tell a sizing day from the same date in a run period."""
    for period in objects(document, *ems.SIZING_TYPES):
        if period.obj_type != ems.SIZING_TYPES[0] or not key(period, "day_type").endswith(
            ("DESIGNDAY", "DAY1", "DAY2")
        ):
            raise InputError(
                f"{period.obj_type} {period.name!r} would be sized on the stochastic values if they were inline. "
                "Leave out --inline, or use design days of the type SummerDesignDay or WinterDesignDay."
            )


def _until_fields(day: NDArray[np.floating], stamps: Sequence[str]) -> list[str]:
    ends = np.flatnonzero(np.diff(day, append=np.inf))
    return [f"{stamps[end]},{value}" for end, value in zip(ends.tolist(), day[ends].astype(str).tolist(), strict=True)]


def compact_fields(
    year: Year, design_days: Mapping[tuple[int, str], NDArray[np.float64]], steps_per_hour: int
) -> list[str]:
    """The lines of a Schedule:Compact with a block for each run of equal days."""
    days = year.reshape(YEAR_DAYS, -1)
    minutes = (np.arange(days.shape[1]) + 1) * 60 // steps_per_hour
    stamps = [f"Until: {minute // 60:02d}:{minute % 60:02d}" for minute in minutes]
    dates = (np.datetime64("2000-01-01") + np.arange(YEAR_DAYS)).tolist()
    sized = {day for day, _ in design_days}
    lines = []
    for day, following in pairwise([*range(YEAR_DAYS), None]):
        if following and np.array_equal(days[day], days[following]) and not sized & {day, following}:
            continue
        fields = [f"Through: {dates[day].month}/{dates[day].day}"]
        for (design_day, day_type), profile in design_days.items():
            if design_day == day:
                fields += [f"For: {day_type}", *_until_fields(profile, stamps)]
        lines.append(
            ",".join(
                [*fields, "For: AllOtherDays" if day in sized else "For: AllDays", *_until_fields(days[day], stamps)]
            )
        )
    return lines


def inline_schedules(
    document: Document,
    editor: Editor,
    values: Mapping[str, Year],
    design_days: DesignDays,
    steps_per_hour: int,
    as_text: bool,
) -> str:
    """Replace the named schedules by ones that hold the values. With `as_text`, return those for appending."""
    targets, parts = by_name(document, *SCHEDULE_TYPES), []
    for name, year in values.items():
        profiles = {day: originals[editor.original_of(name).upper()] for day, originals in design_days.items()}
        lines = compact_fields(year, profiles, steps_per_hour)
        document.removeidfobject(targets[name.upper()])
        if as_text:  # A line a day; idfkit would write a line and a comment for each of millions of fields.
            parts.append(f"\nSchedule:Compact,\n  {name},\n  {editor.any_number()},\n  " + ",\n  ".join(lines) + ";\n")
        else:
            fields = [f if ":" in f else float(f) for f in ",".join(lines).split(",")]
            add(
                document,
                "Schedule:Compact",
                name,
                schedule_type_limits_name=editor.any_number(),
                data=[{"field": f} for f in fields],
            )
    return "".join(parts)

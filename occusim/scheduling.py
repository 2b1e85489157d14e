"""Write occupants into a model as schedules, for any plain EnergyPlus."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from occusim.energyplus import schedule_objects
from occusim.energyplus.document import Document
from occusim.energyplus.edits import Editor, without_occupants
from occusim.energyplus.engine import Engine
from occusim.energyplus.foreign import ModelSource, like_source, model_file
from occusim.energyplus.preparation import copy_files, design_days_only, gather_files, make_annual
from occusim.energyplus.probe import probe_design_days
from occusim.energyplus.setting import Setting, provenance, read_setting, stand_in_weather
from occusim.energyplus.weather import Weather
from occusim.errors import InputError
from occusim.files import check_new_folder, new_folder, write_summary
from occusim.occupants.binding import build_plan
from occusim.occupants.calendar import YEAR_DAYS
from occusim.occupants.plan import Plan, check_seed
from occusim.occupants.scenario import Scenario, load_scenario
from occusim.report.schedules import ScheduleResult


def _generate(plan: Plan, seed: int) -> NDArray[np.float32]:
    values = np.empty((len(plan.outputs), 1, plan.calendar.steps), np.float32)
    plan.fill(values, [seed], range(len(plan.outputs)), {})
    return np.round(values[:, 0], schedule_objects.DECIMALS, out=values[:, 0])


def _lay_out(
    year: NDArray[np.float32], rows: NDArray[np.int64], values: NDArray[np.float32], steps_per_hour: int
) -> None:
    """Put steps into their rows of the year. An earlier run period has the last word."""
    year[:, rows[::-1]] = values[:, ::-1]
    # When daylight saving ends, two hours in a row read the same rows, which get their mean.
    twice = np.flatnonzero(rows[steps_per_hour:] == rows[:-steps_per_hour])
    year[:, rows[twice]] = (values[:, twice] + values[:, twice + steps_per_hour]) / 2


def _whole_year(
    plan: Plan, values: NDArray[np.float32], on_the_clock: bool, annual: Callable[[], tuple[Plan, NDArray[np.float32]]]
) -> NDArray[np.float32]:
    """Every output for a leap year. Dates outside the run periods come from an annual run."""
    calendar = plan.calendar
    year = np.full((len(values), YEAR_DAYS * calendar.steps_per_day), np.nan, np.float32)
    if len(set(calendar.year_days.tolist())) < 365:
        other, other_values = annual()
        sources = [other.outputs.index(output) if output in other.outputs else -1 for output in plan.outputs]
        _lay_out(
            year,
            schedule_objects.year_rows(other.calendar, on_the_clock),
            other_values[sources],
            calendar.steps_per_hour,
        )
        year[np.array(sources) < 0] = np.nan
    _lay_out(year, schedule_objects.year_rows(calendar, on_the_clock), values, calendar.steps_per_hour)
    # What is left, such as an unsimulated 29 February, repeats the day before.
    days = year.reshape(len(year), YEAR_DAYS, -1)
    for day in np.tile(np.flatnonzero(np.isnan(days).any(axis=(0, 2))), 2):
        days[:, day] = np.where(np.isnan(days[:, day]), days[:, day - 1], days[:, day])
    return np.nan_to_num(year, copy=False)


def _messages(document: Document, scenario: Scenario, plan: Plan, has_weather: bool) -> list[str]:
    messages = []
    if devices := [name for name in scenario.reactive_devices() if name != "lights"]:
        messages.append(f"Left as modelled: {', '.join(devices)} (they react to the rooms, which takes `occusim run`).")
    if scenario.fmus:
        messages.append("The scenario's FMUs are left out: they take `occusim run`.")
    if not has_weather:
        messages.append(
            "With no weather file, the calendar has only the model's own holidays and daylight saving, and no "
            "29 February; daylight is an average sky. Give --weather if your file adds any of these."
        )
    if design_days_only(document):
        messages.append(
            "The model runs design days only, on which nothing changes. Turn its run period on, or use --annual."
        )
    return messages + list(plan.messages)


def add_schedules(
    idf: ModelSource,
    *,
    out: str | Path | None = None,
    weather: str | Path | None = None,
    scenario: Scenario | str | Path = "as-modelled",
    seed: int = 0,
    inline: bool = False,
    annual: bool = False,
    energyplus: str | Path | None = None,
) -> ScheduleResult:
    """Give a model stochastic schedules, which need nothing of occusim when it runs.

    Parameters
    ----------
    idf
        A path, an eppy `IDF` or an idfkit document, of version 9.6 or newer. It is not changed.
        The result's `model` is of the same type.
    out
        A new folder for the model, its CSV and the report. It can be moved as a whole.
        Only inline schedules for a model held in memory need none.
    weather
        The EPW file that the model will run with, for its daylight, holidays and leap day.
    scenario, seed, energyplus
        As in `run`. Behaviour that reacts to the rooms is left out.
    inline
        Write Schedule:Compact objects, with no CSV and no EMS.
    annual
        Also set the model to run one whole year.
    """
    seed, chosen = check_seed(seed), load_scenario(scenario)
    if out is None and (not inline or isinstance(idf, str | Path)):
        raise InputError("Name a folder with out=, or pass a model held in memory with inline=True.")
    check_new_folder(out)
    open_loop = chosen.open_loop()
    with Engine(energyplus) as engine:
        given = model_file(idf)
        model = without_occupants(given)
        epw = Weather.read(weather) if weather else stand_in_weather(model)
        document = model.parse()
        if inline:
            schedule_objects.check_inline(document)

        def generate(whole_year: bool, used: Weather) -> tuple[Setting, Plan, NDArray[np.float32]]:
            setting = read_setting(engine, model, used, open_loop, annual=whole_year, expand=False, warm_kernel=True)
            plan = build_plan(open_loop, setting.survey.zones, setting.calendar)
            return setting, plan, _generate(plan, seed)

        setting, plan, values = generate(annual, epw)
        schedule_objects.check_one_value_per_date(plan.calendar)
        all_year = epw if len(epw.month_days) >= 365 else stand_in_weather(model)
        on_the_clock = schedule_objects.reads_the_clock(document, inline)
        year = _whole_year(plan, values, on_the_clock, lambda: generate(True, all_year)[1:])
        editor = Editor(document, setting.survey)
        driven = {
            name: index for index, output in enumerate(plan.outputs) for (_, _, name), _ in editor.connect(output)
        }
        columns = {name: year[index] for name, index in driven.items()}
        if not columns:
            raise InputError(" ".join([f"The scenario changes nothing in {model.path}.", *plan.messages]))
        originals = [editor.original_of(name) for name in columns]
        design_days = probe_design_days(engine, setting.prepared, setting.document, epw, originals) if inline else {}
        record = provenance(given, epw if weather else None, chosen, seed, engine)

    if annual:
        make_annual(document)
    messages = _messages(document, chosen, plan, weather is not None)
    if inline:
        messages.append(
            "Inline schedules also run in warm-up. If it fails to converge, allow the Building more warm-up days."
        )
    files = gather_files(document, model.path.parent) if out else {}
    steps_per_hour, appended, csv = plan.calendar.steps_per_hour, "", None
    if inline:
        appended = schedule_objects.inline_schedules(
            document, editor, columns, design_days, steps_per_hour, not model.is_json
        )
    else:
        headings = [f"{plan.outputs[index].name}: {plan.outputs[index].zone}" for index in driven.values()]
        csv = schedule_objects.add_schedule_file(document, editor, columns, headings, steps_per_hour)
    edited = model.with_document(document)
    edited = edited.with_text(edited.text.rstrip() + "\n" + appended)
    path = None if out is None else Path(out).resolve() / model.path.name
    result = ScheduleResult.of(
        like_source(idf, edited, path), path, plan, values, setting.survey.zones, open_loop, messages, record
    )
    if out is not None:
        with new_folder(Path(out)) as folder:
            copy_files(files, folder)
            (folder / model.path.name).write_bytes(edited.as_saved())
            if csv:
                (folder / csv[0]).write_bytes(csv[1])
            result.write_report(folder / "report.html")
            write_summary(folder / "schedules.json", "schedules", result.summary() | {"idf": model.path.name})
    return result

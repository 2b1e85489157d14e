"""The report of a study."""

import calendar
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from occusim.report import plots
from occusim.report.page import Section, record_section, write_page
from occusim.study.cases import SCENARIO_FILE, WEATHER_FILE
from occusim.study.estimates import Estimate
from occusim.study.results import LABELS, TRAIT, StudyResult
from occusim.study.sampling import BATCH_SIZE

_MOST_PLOTTED = 12
_CAUSES = {
    f"{TRAIT}setpoint_c": "Set-point habit",
    f"{TRAIT}people": "People present",
    f"{TRAIT}setpoint_swing_k": "Set-back habit",
    f"{TRAIT}appliance_use": "Appliance use",
    "window_open": "Opening windows",
    "blind_down": "Lowering blinds",
    "lights_on": "Switching lights",
    "cooling_on": "Air conditioning",
    "heater_on": "Switching heaters",
    "fan_on": "Fans",
    "door_open": "Doors",
    "thermostat_offset_k": "Turning the thermostat",
}


def _number(value: float) -> str:
    return "" if math.isnan(value) else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _interval(estimate: Estimate) -> str:
    half = estimate.high - estimate.mean
    if not half > 1e-9:
        return _number(estimate.mean)
    digits = min(max(1 - math.floor(math.log10(half)), 0), 4)
    return f"{estimate.mean:,.{digits}f} ± {half:,.{digits}f}"


def _span(values: pd.Series) -> str:
    return " to ".join(_number(float(values.quantile(share))) for share in (0.05, 0.95)) if values.count() else ""


def case_names(result: StudyResult) -> dict[int, str]:
    """Each case by what sets it apart."""
    differing = [key for key in LABELS if len({case.labels[key] for case in result.cases}) > 1] or ["scenario"]
    return {
        number: f"{number}: " + ", ".join(case.labels[key] for key in differing)
        for number, case in enumerate(result.cases, start=1)
    }


def _baseline(result: StudyResult, case: int, column: str) -> float:
    return float(result.baselines.iloc[case - 1].get(column, math.nan))


def heating_rows(result: StudyResult) -> list[list[str]]:
    rows = [["Case", "Runs", "Failed", "Fixed schedules, kWh", "Mean heating, kWh", "90 % of households, kWh"]]
    for case, name in case_names(result).items():
        heating = result.values(case)
        counts = str(len(heating)), str(heating.isna().sum())
        baseline = _number(_baseline(result, case, "heating_kwh"))
        rows.append([name, *counts, baseline, _interval(result.mean(case=case)), _span(heating)])
    return rows


def sampling_notes(result: StudyResult) -> list[str]:
    notes = [f"{name} is sampled from {span.low:g} to {span.high:g}." for name, span in result.sampled.items()]
    return notes + ["The fixed-schedule runs keep the model's own values of these."] * bool(notes)


def saving_rows(result: StudyResult) -> list[list[str]]:
    """Only a header, if there is one design."""
    rows = [
        ["Case", "Pairs", "Fixed schedules, kWh", "Mean saving, kWh", "Share", "90 % of households, kWh", "Who save"]
    ]
    for case, name in case_names(result).items():
        if (reference := result.reference(case)) != case and len(savings := result.savings(case)):
            fixed = _baseline(result, reference, "heating_kwh") - _baseline(result, case, "heating_kwh")
            saving, before = result.saving(case), result.mean(case=reference).mean
            share = f"{100 * saving.mean / before:.1f} %" if before > 0 else ""
            savers = f"{(savings > 0).sum()} of {len(savings)}"
            rows.append([name, str(len(savings)), _number(fixed), _interval(saving), share, _span(savings), savers])
    return rows


def _spreads(result: StudyResult, names: dict[int, str], columns: dict[str, str]) -> str:
    return plots.spreads(
        {
            title: {
                name: (result.values(case, column), _baseline(result, case, column)) for case, name in names.items()
            }
            for column, title in columns.items()
        }
    )


def _peak_and_comfort(result: StudyResult, names: dict[int, str]) -> Section:
    columns = {
        "peak_heating_kw": "Peak heating demand, kW",
        "too_cold_h": "Hours too cold",
        "too_warm_h": "Hours too warm",
    }
    rows = [["Case", *columns.values(), "Electricity, kWh"]]
    rows += [
        [name, *(_interval(result.mean(case, column)) for column in (*columns, "electricity_kwh"))]
        for case, name in case_names(result).items()
    ]
    text = (
        "The peak is the highest hourly mean. Ideal loads with no limit on capacity recover from a set-back at once, "
        "which gives peaks that no real heater would. Hours are per person, as in the report of a single run."
    )
    return Section("Peak load and comfort", text, table=rows, svg=_spreads(result, names, columns))


def _energy_against_discomfort(result: StudyResult, names: dict[int, str]) -> Iterator[Section]:
    clouds, rows = {}, [["Case", "Heating and cooling bought, kWh", "Hours of wanting a change"]]
    for case, name in names.items():
        if "discomfort_h" in result.runs and (hours := result.values(case, "discomfort_h")).count():
            energy = result.values(case) + result.values(case, "cooling_kwh")
            clouds[name] = hours, energy
            rows.append([name, _interval(result.estimate(energy, case)), _interval(result.estimate(hours, case))])
    if clouds:
        text = "Hours are per person, by each person's comfort model. A dot is one set of occupants."
        yield Section("Energy against discomfort", text, table=rows, svg=plots.clouds(clouds, rows[0][2], rows[0][1]))


def _months(result: StudyResult, names: dict[int, str]) -> Section:
    months = {
        name: calendar.month_abbr[int(name[-2:])] for name in result.runs.columns if name.startswith("heating_kwh_")
    }
    table = pd.DataFrame({name: result.of_case(case)[list(months)].mean() for case, name in list(names.items())[:6]})
    return Section("Months", svg=plots.paired_bars({"Mean heating bought, kWh": table.rename(months).fillna(0)}))


def _convergence(result: StudyResult, names: dict[int, str]) -> Iterator[Section]:
    first = next(iter(names))
    series = {f"Mean heating of {names[first]}, kWh": (first, result.values(first))}
    for case in [case for case in names if result.reference(case) != case][:1]:
        series[f"Mean saving of {names[case]}, kWh"] = case, result.savings(case)
    panels = {}
    for title, (case, values) in series.items():
        if len(values) > BATCH_SIZE:
            counts = np.unique(np.geomspace(1, len(values) / BATCH_SIZE, 16).round() * BATCH_SIZE).clip(0, len(values))
            estimates = [vars(result.estimate(values.iloc[: int(count)], case)) for count in counts]
            panels[title] = pd.DataFrame(estimates, pd.Index(counts, name="Households"))
    if panels:
        yield Section(
            "Convergence", "The estimate and its 95 % interval as batches are added.", svg=plots.bands(panels)
        )


def _cause(name: str) -> str:
    if name.startswith(TRAIT) and name.endswith("_type"):
        return f"Type of {name.removeprefix(TRAIT).removesuffix('_type')} user"
    return _CAUSES.get(name, name)


def _variance(result: StudyResult, names: dict[int, str]) -> Section:
    panels = {}
    for case, name in list(names.items())[:2]:
        if shares := result.variance_shares(case):
            named = pd.Series({_cause(cause): share for cause, share in shares.items()}).sort_values(ascending=False)
            panels[f"{name}, % of variance"] = 100 * pd.concat([named, pd.Series({"Unexplained": 1 - named.sum()})])
    text = (
        "From a linear fit across households. Habits come first; an action is credited only with what they leave "
        "unexplained. Shares of a few percent are uncertain in a small study."
    )
    if not panels:
        return Section("What the spread is due to", "There are too few runs, or too little spread, to say.")
    return Section("What the spread is due to", text, svg=plots.ranked_bars(panels))


def _record(result: StudyResult) -> Section:
    inputs = {}
    for case in result.cases:
        named = (("model", case.model_file), ("weather", WEATHER_FILE), ("scenario", SCENARIO_FILE))
        for kind, file in named:
            inputs[case.files[file]] = kind, case.labels.get(kind, file)
    listed = {
        f"{kind} {number}": {"name": name, "sha256": digest}
        for number, (digest, (kind, name)) in enumerate(inputs.items(), start=1)
    }
    return record_section(result.record | {"inputs": listed})


def write_study_report(result: StudyResult, path: Path) -> None:
    ran = {case: name for case, name in case_names(result).items() if result.values(case).count()}
    names = dict(list(ran.items())[:_MOST_PLOTTED])
    text = (
        f"{result.completed:,} runs completed and {result.failed:,} failed. ± is the 95 % interval of the mean over "
        "all possible occupants: it covers sampling, not errors in the building or behaviour models."
    )
    sections = [Section("Heating bought", text, sampling_notes(result), heating_rows(result))]
    if result.messages:
        sections.append(Section("Messages", bullets=result.messages))
    if names:
        legend = (
            "A dot is a household, the box holds half of them, and the orange mark is the run with fixed schedules."
        )
        legend += f" Plots show the first {len(names)} cases." * (len(ran) > len(names))
        sections.append(Section("Spread", legend, svg=_spreads(result, names, {"heating_kwh": "Heating bought, kWh"})))
        if len(savings := saving_rows(result)) > 1:
            paired = {
                name: (
                    result.savings(case),
                    _baseline(result, first, "heating_kwh") - _baseline(result, case, "heating_kwh"),
                )
                for case, name in names.items()
                if (first := result.reference(case)) != case
            }
            text = "Each household is compared with itself in the first design."
            svg = plots.spreads({"Heating saved, kWh": paired}) if paired else ""
            sections.append(Section("Savings", text, table=savings, svg=svg))
        sections += _energy_against_discomfort(result, names)
        sections += [_peak_and_comfort(result, names), _months(result, names), _variance(result, names)]
        sections += _convergence(result, names)
    households = result.runs["household"].max()
    subtitle = f"{households:,} sets of occupants" + f", in each of {len(result.cases)} cases" * (len(result.cases) > 1)
    write_page(path, f"Study of {result.cases[0].model_file}", subtitle, [*sections, _record(result)])

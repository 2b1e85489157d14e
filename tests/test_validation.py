"""Guideline 14's metrics, and series as people bring them."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import r2_score, root_mean_squared_error
from support import CHICAGO, KOREAN, SMALL_OFFICE, cli, cli_json, load, meter_kwh, plain_energyplus, save

import occusim

HOURS = pd.date_range("2023-01-01", periods=8760, freq="h", name="time")
YEAR = pd.Series(
    np.random.default_rng(0).gamma(2, size=8760) * (1.2 + np.cos(np.arange(8760) / 1394)), HOURS, name="gas [kWh]"
)


def assert_equal(result, hours=8760, months=12):
    assert (result.monthly.n, result.hourly and result.hourly.n) == (months, hours)
    assert all(each.cv_rmse_pct < 1e-3 for each in result.metrics.values()) and result.passed


def test_worked_example_and_the_papers_figure():
    y, s = [100, 120, 90, 110], [95, 125, 80, 100]
    one, none = occusim.guideline14(y, s), occusim.guideline14(y, s, p=0)
    assert (one.nmbe_pct, one.cv_rmse_pct, one.passed) == pytest.approx((6.349, 8.694, False), abs=5e-4)
    assert (none.nmbe_pct, none.cv_rmse_pct, none.passed) == pytest.approx((4.762, 7.529, True), abs=5e-4)
    paper = occusim.guideline14([12_143], [13_307], p=0)
    assert paper.cv_rmse_pct == pytest.approx(9.59, abs=5e-3) and paper.passed is None


@given(st.integers(0, 1000), st.floats(1e-3, 1e9))
def test_metrics_agree_with_scikit_learn_in_any_unit(seed, unit):
    y, s = np.random.default_rng(seed).uniform(1, 2, (2, 30))
    found = occusim.guideline14(unit * y, unit * s, "hourly", p=0)
    assert (found.cv_rmse_pct, found.r2) == pytest.approx(
        (100 * root_mean_squared_error(y, s) / y.mean(), r2_score(y, s))
    )


@pytest.mark.parametrize("values", [[0] * 12, [1, -1] * 6, [5], [5, 6, 7], []])
def test_zero_mean_or_too_few_points_is_never_a_pass(values):
    found = occusim.guideline14(values, values)
    assert found.passed is None and found.verdict.startswith("cannot judge")


def test_command_on_the_worked_example(tmp_path):
    for name, values in (("y", "100 120 90 110"), ("s", "95 125 80 100")):
        rows = (f"{month};{value},0" for month, value in zip(("Jan", "Feb", "Mar", "Apr"), values.split(), strict=True))
        (tmp_path / f"{name}.csv").write_text("\n".join(["Gas use", "Month;kWh", *rows]))
    files = tmp_path / "y.csv", tmp_path / "s.csv"
    assert cli("validate", *files).returncode == 1
    found = cli_json("validate", *files, "--p", 0, "--out", tmp_path / "out")
    assert found["monthly"]["nmbe_pct"] == pytest.approx(4.762, abs=5e-4) and "hourly" not in found
    assert "positive NMBE" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def ending_at_24(series):
    stamps = series.index.strftime("%d.%m.%Y ") + (series.index.hour + 1).astype(str) + ":00"
    return series.set_axis(stamps.rename("time"))


def on_the_clock(series):
    return series.tz_localize("Etc/GMT-1").tz_convert("Europe/Paris")


def under(series, **columns):
    return series.to_frame().set_axis(pd.MultiIndex.from_arrays(list(columns.values()), names=list(columns)))


def with_ends(series):
    return under(series, Start=series.index, End=series.index + pd.Timedelta(hours=1))


def without_offsets(frame):
    return under(
        frame.iloc[:, 0], **{name: frame.index.get_level_values(name).tz_localize(None) for name in frame.index.names}
    )


def date_and_time(word, times):
    return {f"{word} Date": times.date, f"{word} Time": times.time}


def running_total(series):
    return pd.Series([0, *series.cumsum()], HOURS.union(HOURS.shift()), name=series.name) + 5000


@pytest.mark.parametrize(
    ("saved", "options"),
    [
        (lambda s: (s * 3.6).rename("gas (MJ)"), {}),
        (lambda s: (s * 1000).rename("gas"), {"reference_unit": "Wh"}),
        (
            lambda s: (
                s.repeat(4).set_axis(pd.date_range("2023", periods=35040, freq="15min", name="time")).rename("gas [kW]")
            ),
            {},
        ),
        (lambda s: s.shift(freq="h"), {}),
        (ending_at_24, {}),
        (lambda s: (s * 1000).rename("gas [Wh]").rename_axis(None), {}),
        (running_total, {}),
        (lambda s: s.rename(None).rename_axis(None), {}),
        (lambda s: s.rename("Power (kilowatts)"), {}),
        (lambda s: s.to_frame().assign(Month=HOURS.month, Day=HOURS.day, **{"End use": "Heating"}), {}),
        (lambda s: under(s, **date_and_time("Start", HOURS), **date_and_time("End", HOURS.shift())), {}),
        (lambda s: pd.DataFrame({"Heating degree days": 1.0, s.name: s}), {}),
        (lambda s: with_ends(on_the_clock(s).tz_convert("UTC")), {"timezone": "Europe/Paris"}),
        (lambda s: without_offsets(with_ends(on_the_clock(s))), {"timezone": "Europe/Paris"}),
        (lambda s: s.shift(-1, "h").rename_axis("Time (UTC)"), {"timezone": "Europe/Paris"}),
        (lambda s: under(s, DATE=HOURS.date, START_TIME=HOURS.strftime("%H:00"), END_TIME=HOURS.strftime("%H:59")), {}),
        (lambda s: under(s, Date=HOURS.date, Hour=HOURS.hour + 1), {}),
        (lambda s: under(s, Year=HOURS.year, Month=HOURS.month, Day=HOURS.day, Hour=HOURS.hour), {}),
        (lambda s: under(s, Month=HOURS.month, Day=HOURS.day, Hour=HOURS.hour + 1), {}),
        (lambda s: s.iloc[::-1], {}),
        (on_the_clock, {}),
        (lambda s: on_the_clock(s).tz_localize(None), {"timezone": "Europe/Paris"}),
        (lambda s: on_the_clock(s).tz_convert("UTC"), {"timezone": "Europe/Paris"}),
        (lambda s: s.set_axis(s.index - pd.DateOffset(years=4)), {"typical_year": True}),
        (lambda s: s.to_frame().set_index([s.index.date, s.index.time]).rename_axis(["Date", "Time"]), {}),
    ],
)
def test_one_year_saved_in_many_ways(saved, options, tmp_path):
    saved(YEAR).to_csv(tmp_path / "meter.csv")
    assert_equal(occusim.validate(tmp_path / "meter.csv", YEAR, **options))


@pytest.mark.parametrize("form", ["last day", "next start", "dates only"])
def test_bills_with_irregular_periods(form, tmp_path):
    edges = pd.Timestamp("2023-01-04") + pd.to_timedelta(np.cumsum([0, 31, 27, 35, 29, 33, 58, 30, 26, 34, 31]), "D")
    amounts = [YEAR[a : b - pd.Timedelta(hours=1)].sum() / 29.3071 for a, b in pairwise(edges)]
    last = edges - pd.Timedelta(days=int(form != "next start"))
    bills = pd.DataFrame({"From": edges[:-1], "To": last[1:], "Gas (therms)": amounts})
    if form == "dates only":
        bills = pd.DataFrame({"Read on": last, "Gas (therms)": [99, *amounts]})
    bills.iloc[:, ::-1].to_excel(tmp_path / "bills.xlsx", index=False)
    assert_equal(occusim.validate(tmp_path / "bills.xlsx", YEAR, out=tmp_path / "out"), None, 10)


@pytest.mark.parametrize(
    ("header", "dates"),
    [
        ("Date", pd.date_range("2023-01-03", periods=12, freq="30D")),
        ("Read date", pd.date_range("2023-01-01", periods=12, freq="MS")),
        ("Period end", pd.date_range("2023-01-01", periods=12, freq="MS")),
    ],
)
def test_a_bills_one_date_is_its_end(header, dates, tmp_path):
    edges = dates + pd.Timedelta(days=int(header == "Date"))
    amounts = [YEAR[a : b - pd.Timedelta(hours=1)].sum() for a, b in pairwise(edges)]
    pd.DataFrame({header: dates, "kWh": [99, *amounts]}).to_csv(tmp_path / "bills.csv", index=False)
    assert_equal(occusim.validate(tmp_path / "bills.csv", YEAR), None, 11)


def test_months_newest_first_on_two_sheets_of_one_workbook(tmp_path):
    months = YEAR.groupby(HOURS.month_name().rename("Month"), sort=False).sum()
    with pd.ExcelWriter(tmp_path / "both.xlsx") as book:
        months[::-1].to_excel(book, sheet_name="Bills")
        months.to_excel(book, sheet_name="Model")
    sheets = {"reference_sheet": "bills", "predicted_sheet": "model"}
    assert_equal(occusim.validate(tmp_path / "both.xlsx", tmp_path / "both.xlsx", **sheets), None)


def test_a_rising_schedule_is_no_running_total_and_a_dropout_is_no_use():
    schedule = pd.Series(np.digitize(HOURS.hour, [7, 18]) + 0.1, HOURS, name="lights [kWh]")
    assert occusim.validate(schedule, YEAR).pairs["monthly"]["reference"].sum() == pytest.approx(schedule.sum())
    for hour in (2400, 2410):
        assert_equal(occusim.validate(running_total(YEAR).mask(np.arange(8761) == hour, 0), YEAR), 8758)


def test_a_loggers_clock_may_be_seconds_off():
    late = YEAR.set_axis(HOURS + pd.to_timedelta(np.random.default_rng(0).integers(3, size=8760), "s"))
    result = occusim.validate(late, YEAR)
    assert result.hourly.n >= 8759 and result.hourly.cv_rmse_pct < 0.1


def test_gaps_are_reported_and_left_out_of_both(tmp_path):
    holed = YEAR.drop(HOURS[100:110]).mask(lambda s: s.index.month == 6)
    result = occusim.validate(holed, YEAR, out=tmp_path / "out")
    assert_equal(result, 8760 - 10 - 720, 11)
    assert any("730 hours in 2 gaps" in text and "720 hours, from 01 Jun 2023" in text for text in result.messages)


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        (YEAR.shift(freq="800D"), "do not overlap.*--typical-year"),
        (on_the_clock(YEAR).tz_localize(None), "two values for 2023-10-29T02.*--timezone"),
        (YEAR.tz_localize("UTC"), "in UTC and the other series is not"),
        (pd.concat([YEAR[:4000:4], YEAR[4000:]]), "every 60 minutes, but from 2023-01-01T00:00:00 after 240"),
        (pd.concat([YEAR[:2000], YEAR[2000::2]]), "every 120 minutes, but from 2023-01-01T00:00:00 after 60"),
        (YEAR.resample("MS").sum().cumsum().rename("Meter reading").to_period(), "never falls"),
        (YEAR.rename("Gas m3"), "m3.*cannot be converted"),
        (YEAR.rename("gas [m3]"), "m3.*cannot be converted"),
        (pd.DataFrame({"gas": YEAR, "water": YEAR}), "several series; name one with --reference-column"),
    ],
)
def test_what_cannot_be_aligned_is_explained(reference, message):
    with pytest.raises(occusim.InputError, match=message):
        occusim.validate(reference, YEAR)


def test_energyplus_output_in_every_form_agrees(tmp_path):
    model = load(KOREAN, (1, 1), (12, 31))
    for day in load(SMALL_OFFICE)["SizingPeriod:DesignDay"]:
        model.add(day.obj_type, day.name, dict(day.data), validate=False)
    model["SimulationControl"].first().run_simulation_for_sizing_periods = "Yes"
    model.add("OutputControl:Files", output_csv="Yes")
    for name, frequency in (
        ("Heating:NaturalGas", "Hourly"),
        ("NaturalGas:Facility", "Monthly"),
        ("NaturalGas:HVAC", "Timestep"),
    ):
        model.add("Output:Meter", key_name=name, reporting_frequency=frequency)
    folder = plain_energyplus(save(model, tmp_path), tmp_path / "run")
    ours = occusim.run(KOREAN, CHICAGO).baseline.series["heating_kwh"]
    leap = ours.set_axis(ours.index + pd.DateOffset(years=2024 - ours.index[0].year))
    for output in (folder / "eplusout.sql", folder / "eplusout.csv"):
        result = occusim.validate(leap, output)
        assert_equal(result)
        assert result.pairs["monthly"]["predicted"].sum() == pytest.approx(meter_kwh(folder, "Heating:NaturalGas"))
        assert_equal(occusim.validate(output, ours, reference_column="NaturalGas:HVAC"))
        assert_equal(occusim.validate(ours, output, predicted_column="NaturalGas:Facility"), None)

"""Appliance rules on synthetic meters with known answers, and on the field data."""

import subprocess
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli_json

import occusim
from occusim.learn.appliances.chance import DayShuffle

HOURS = pd.date_range("2023-01-02", periods=24 * 364, freq="h", name="time")


def independent(seed=0, count=6, hours=HOURS):
    """Appliances that share a daily rhythm and busier weekends, and nothing else. Their cycles span hours."""
    random = np.random.default_rng(seed)
    rhythm = (0.1 + np.exp(-((hours.hour - 19) ** 2) / 6) + np.exp(-((hours.hour - 8) ** 2) / 2)) * (
        1 + (hours.day_of_week >= 5)
    )
    starts = random.random((len(hours), count)) < np.outer(rhythm, random.uniform(0.05, 0.2, count))
    on = starts | np.roll(starts, 1, axis=0) & (np.arange(count) % 2 == 0)
    return pd.DataFrame(on * random.uniform(200, 900, on.shape), hours, list("ABCDEFGH"[:count]))


def pairs(found):
    return set(zip(found.rules["premise"], found.rules["conclusion"], strict=True))


def test_the_papers_example():
    families = pd.DataFrame({"TV": [1] * 80 + [0] * 20, "computer": [1] * 40 + [0] * 40 + [1] * 20})
    rule = (
        occusim.association_rules(families, min_support=0.4, min_confidence=0.5)
        .set_index("premise")
        .loc[[("TV",)]]
        .iloc[0]
    )
    assert rule.tolist() == [("computer",), pytest.approx(0.40), pytest.approx(0.50), pytest.approx(0.833, abs=5e-4)]


@given(st.integers(0, 10_000), st.integers(1, 12), st.integers(0, 10), st.integers(2, 5))
def test_rules_equal_a_brute_force_count(seed, least, tenths, max_items):
    table = pd.DataFrame(np.random.default_rng(seed).random((20, 5)) < 0.6, columns=list("abcde"))
    rows = [set(table.columns[row]) for row in table.to_numpy()]

    def count(items):
        return sum(row.issuperset(items) for row in rows)

    expected = {
        (premise, rest): pytest.approx(
            (count(items) / 20, count(items) / count(premise), 20 * count(items) / count(premise) / count(rest))
        )
        for size in range(2, max_items + 1)
        for items in combinations("abcde", size)
        for length in range(1, size)
        for premise in combinations(items, length)
        if count(items) >= least and 10 * count(items) >= tenths * count(premise)
        for rest in [tuple(item for item in items if item not in premise)]
    }
    found = occusim.association_rules(table, min_support=least / 20, min_confidence=tenths / 10, max_items=max_items)
    assert {(row[0], row[1]): tuple(row[2:]) for row in found.to_numpy()} == expected


def test_the_closed_form_agrees_with_drawn_shuffles():
    on, random = independent(count=2, hours=HOURS[: 24 * 140]) > 0, np.random.default_rng(0)
    on["B"] |= on["A"] & (random.random(len(on)) < 0.03)
    a, b = (on[name].to_numpy().reshape(-1, 24) for name in "AB")
    weekend = np.arange(140) % 7 >= 5
    drawn = np.array(
        [sum((a[days] & random.permutation(b[days])).sum() for days in (weekend, ~weekend)) for _ in range(4000)]
    )
    shuffled = (drawn >= (a & b).sum()).mean()
    assert (
        0.005 < shuffled <= DayShuffle(on, pd.Timedelta(hours=1)).p_value((0, 1), 2, 1) < 2 * shuffled
    )  # On the safe side.


def test_independent_appliances_give_no_rule_though_they_share_the_clock():
    found = [occusim.mine(independent(seed), "time") for seed in range(20)]
    assert sum(len(each.rules) > 0 for each in found) <= 2
    plain = occusim.mine(independent(), "time", alpha=1)
    assert (plain.rules["lift"] > 2).sum() > 10 and "--alpha 1" in found[0].messages[-1]


def test_planted_rules_are_found_and_nothing_rides_on_them():
    meters, random = independent(), np.random.default_rng(1)
    meters["B"] = meters["B"].mask((meters["A"] > 0) & (random.random(len(HOURS)) < 0.5), 500)
    meters["T_out"] = np.repeat(random.normal(10, 5, 364), 24)
    meters["Heater"] = 1500.0 * ((meters["T_out"] < 8) & (random.random(len(HOURS)) < 0.4))
    found = occusim.mine(meters, "time")
    assert pairs(found) == {(("A ON",), ("B ON",)), (("B ON",), ("A ON",)), (("T_out LOW",), ("Heater ON",))}
    rule = found.rules[~found.rules["with_conditions"]].iloc[0]
    both = meters.loc[(meters["A"] > 0) & (meters["B"] > 0), ["A", "B"]]
    assert (rule["support"], rule["energy_kwh"]) == pytest.approx(
        (len(both) / len(HOURS), both.to_numpy().sum() / 1000)
    )


@pytest.mark.parametrize("total", ["Mains", "Kitchen"])
def test_outages_and_totals_make_no_rules(total):
    meters = independent()
    meters[total] = meters.sum(axis=1) + np.random.default_rng(2).uniform(100, 200, len(HOURS))
    meters.iloc[2000:4400] = 0
    for step in ("1h", "1D"):
        found = occusim.mine(meters, "time", resample=step, min_support=0.05)
        assert found.rules.empty and found.steps == pytest.approx(
            (len(HOURS) - 2400) / (1 if step == "1h" else 24), abs=1
        )
        assert f"{total} (rest)" in set(found.items["column"])


def test_rare_uses_are_no_outliers_but_a_glitch_is():
    meters = independent()
    meters.loc[HOURS[5], "B"] = 1e6
    assert occusim.mine(meters, "time").items["share"]["B ON"] == pytest.approx(
        ((meters["B"] > 0).sum() - 1) / len(HOURS)
    )


@pytest.mark.parametrize("form", ["kW", "Wh", "counter", "daily counter", "irregular"])
def test_power_and_energy_resample_alike(form):
    meters = independent(count=2, hours=HOURS[:2000]).assign(B=lambda m: m["B"] + m["A"].where(m.index.day % 2 == 0, 0))
    fine = meters.reindex(pd.date_range(HOURS[0], periods=12_000, freq="10min", name="time"), method="ffill")
    saved = {
        "kW": (fine / 1000).add_suffix(" [kW]"),
        "Wh": (fine / 6).add_suffix(" (Wh)"),
        "counter": (fine.cumsum().shift(fill_value=0) / 6000).add_suffix(" [kWh]"),
        "daily counter": (fine.groupby(fine.index.date).cumsum() - fine).div(6000).add_suffix(" [kWh]"),
        "irregular": fine[fine.index.minute != 10],
    }[form]
    found, expected = (
        occusim.mine(table, "time").rules[["support", "lift", "energy_kwh"]] for table in (saved, meters)
    )
    assert len(expected) == 2 and found.to_numpy() == pytest.approx(expected.to_numpy(), rel=0.01)


def test_appliances_are_known_by_any_name_and_two_houses_are_not_mixed():
    meters = independent(count=2, hours=HOURS[:2000]).assign(B=lambda m: m["B"] + m["A"])
    for names in (["Compressor", "Drain pump"], ["Espresso machine", "Washer (utility room)"]):
        assert len(occusim.mine(meters.set_axis(names, axis=1), "time").rules) == 2
    switched = (meters > 0).replace({True: "on", False: "off"})
    assert (("A ON",), ("B ON",)) in pairs(occusim.mine(switched, "time"))
    with pytest.raises(occusim.InputError, match=r"row 2001: .* comes again"):
        occusim.mine(pd.concat([meters, 2 * meters]), "time")
    with pytest.raises(occusim.InputError, match="running total with no unit"):
        occusim.mine(meters.cumsum(), "time")


def test_nominal_daily_table_by_season_and_the_advice_works(tmp_path):
    random, days = np.random.default_rng(0), pd.date_range("2022-01-01", periods=730, name="Day")
    cooking = random.random(730) < 0.4
    table = pd.DataFrame({"=Oven": cooking, "Fan": cooking ^ (random.random(730) < 0.1)}, days).replace(
        {True: "HIGH", False: "LOW"}
    )
    table.to_csv(tmp_path / "d.csv", sep=";", date_format="%d.%m.%Y")
    command = ["mine", tmp_path / "d.csv", "--time", "day", "--season", "Summer"]
    strict = cli_json(*command, "--min-support", 0.9, "--out", tmp_path / "none")
    assert (strict["rules"], strict["steps"], strict["settings"]["min_confidence"]) == ([], 184, 0.8)
    advised = cli_json(*command, *strict["messages"][-1].split("some: ")[1].split(), "--out", tmp_path / "some")
    assert (["=Oven LOW"], ["Fan LOW"]) in [(rule["premise"], rule["conclusion"]) for rule in advised["rules"]]
    assert "'=Oven" in (tmp_path / "some" / "rules.csv").read_text(encoding="utf-8")


@pytest.mark.skipif(sys.platform != "linux", reason="caps the memory of a process")
def test_an_explosion_is_refused_under_a_memory_cap(tmp_path):
    values = np.random.default_rng(0).uniform(100, 200, (len(HOURS), 35))
    pd.DataFrame(values, HOURS).add_prefix("m").round().to_csv(tmp_path / "m.csv")
    capped = "import resource; resource.setrlimit(resource.RLIMIT_DATA, (2 << 30,) * 2); import occusim.__main__"
    options = ["--time", "time", "--min-support", "0.0001", "--max-items", "6", "--out", tmp_path / "out"]
    finished = subprocess.run(
        [sys.executable, "-c", capped, "mine", tmp_path / "m.csv", *options], capture_output=True, text=True
    )
    assert finished.returncode == 2 and "Raise --min-support" in finished.stderr and not (tmp_path / "out").exists()


@pytest.mark.slow
@pytest.mark.parametrize("step", ["1h", "1D"])
@pytest.mark.parametrize(
    ("name", "time"), [("REFIT_House2_1min", "Time"), ("REFIT_House20_1min", "Time"), ("energydata_complete", "date")]
)
def test_field_data_straight_from_the_files(data, name, time, step, tmp_path):
    found = cli_json(
        "mine", data / "appliances" / f"{name}.csv.gz", "--time", time, "--resample", step, "--out", tmp_path
    )
    print(name, step, found["steps"], len(found["rules"]), found["messages"][-2:])
    assert found["rules"] or (step == "1D" and "--min-support" in found["messages"][-1])
    assert not [item for rule in found["rules"] for item in rule["premise"] if item.startswith(("rv", "Aggregate H"))]

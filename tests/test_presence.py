"""Presence, from the kernel alone."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import FAMILY, MIDRISE, SMALL_OFFICE, bare_zone, home, setting_of

from occusim import Scenario
from occusim.kernel.layout import table_of
from occusim.occupants.binding import build_plan
from occusim.occupants.building import Load

AS_MODELLED = Scenario()


def people(zone, calendar, seed=0, scenario=AS_MODELLED):
    plan = build_plan(scenario, [zone], calendar)
    return plan.simulate(seed)[0][:, plan.column(zone.name, "people")]


@pytest.mark.parametrize("idf", [SMALL_OFFICE, MIDRISE, FAMILY], ids=lambda path: path.stem)
def test_as_modelled_keeps_every_objects_mean_and_hourly_profile(idf):
    setting = setting_of(idf)
    calendar = setting.calendar
    plan = build_plan(AS_MODELLED, setting.survey.zones, calendar)
    mean = sum(plan.simulate(seed)[0] for seed in range(100)) / 100
    by_hour = calendar.clock_hours() + 24 * calendar.per_step(calendar.day_off)
    totals, worst = {}, 0
    for output, values in zip(plan.outputs, mean.T, strict=True):
        if isinstance(output.target, Load):
            original = calendar.schedule(output.target.schedule)
            totals[output.name] = totals.get(output.name, 0) + np.array([values.sum(), original.sum()])
            worst = max(worst, np.abs(np.bincount(by_hour, values - original) / np.bincount(by_hour)).max())
    print({name: round(float(ours / theirs), 4) for name, (ours, theirs) in totals.items()}, worst)
    assert totals.keys() == {"occupancy", "lights", "equipment"}
    for ours, theirs in totals.values():
        assert ours == pytest.approx(theirs, rel=0.02)
    assert worst < 0.05


def test_five_people_are_individuals_whose_days_differ():
    counts = people(*bare_zone(steps_per_hour=60)).reshape(365, -1)
    # A step's mean is fractional only if someone moves during it.
    assert np.isclose(counts, counts.round()).mean() > 0.98
    assert set(counts.round().ravel()) == {0, 1, 2, 3, 4, 5}
    first_arrival = (counts > 0)[:, 240:].argmax(axis=1)
    arrivals_each = np.maximum(np.diff(counts), 0).sum() / 365 / 5
    print(first_arrival.std(), arrivals_each)
    assert 20 < first_arrival.std() < 70
    assert 1.3 < arrivals_each < 5


@given(
    st.lists(st.sampled_from([0, 0.05, 0.3, 0.7, 1]), min_size=24, max_size=24),
    st.floats(0.3, 9),
    st.integers(0, 2**62),
)
def test_presence_is_the_same_at_any_time_step(hours, count, seed):
    fine, coarse = (people(*bare_zone(count, hours, steps, days=7), seed) for steps in (12, 1))
    assert fine.reshape(-1, 12).mean(axis=1) == pytest.approx(coarse, abs=1e-9)
    assert 0 <= fine.min() <= fine.max() <= np.ceil(count) + 1e-9


@given(st.integers(1, 20), st.integers(0, 1000))
def test_adding_a_person_changes_nobody_else(count, seed):
    difference = people(*bare_zone(count + 1, days=14), seed) - people(*bare_zone(count, days=14), seed)
    assert -1e-9 <= difference.min() <= difference.max() <= 1 + 1e-9


def test_a_multiplier_gives_the_mean_of_different_occupants():
    one, ten = (people(*bare_zone(multiplier=copies)).reshape(365, -1) for copies in (1, 10))
    assert ten.var(axis=0).mean() == pytest.approx(one.var(axis=0).mean() / 10, rel=0.3)


def test_a_schedule_that_holds_head_counts():
    hours = [0] * 9 + [6] * 4 + [3] * 4 + [0] * 7
    counts = people(*bare_zone(1, hours))
    assert (counts.max(), counts.mean()) == pytest.approx((6, np.mean(hours)), rel=0.08)


def test_households_differ_in_size_hours_at_home_holidays_and_setpoints():
    zone, calendar = bare_zone(2.5, [1] * 24, steps_per_hour=1)
    plan = build_plan(home(setpoints="leidelmeijer-2005"), [zone], calendar)
    sizes, hours, nights_away, habits = [], [], [], set()
    for seed in range(400):
        values, block = plan.simulate(seed)
        counts = values[:, plan.column("Room", "people")].reshape(365, 24)
        sizes.append(counts.max())
        hours.append(24 * counts.mean() / counts.max())
        nights_away.append((counts[:, 3] == 0).sum())
        habits.add(int(table_of(block, "group")["habit"][0]))
        assert values[:, plan.column("Room", "awake")].reshape(365, 24)[:, 3].mean() < 0.01
    assert np.mean(sizes) == pytest.approx(2.5, abs=0.15)
    assert np.average(hours, weights=sizes) == pytest.approx(16.5, abs=0.4)  # RESNET 301's figure.
    assert np.std(hours) > 1
    assert np.mean(nights_away) == pytest.approx(18, rel=0.12)
    assert np.std(nights_away) > 8
    assert len(habits) == 6


def test_part_of_a_calendar_is_the_start_of_the_whole_and_writes_nothing_past_its_end():
    zone, calendar = bare_zone(days=7, hours=[1] * 24)
    plan = build_plan(home(setpoints="leidelmeijer-2005"), [zone], calendar)
    column, steps = plan.column("Room", "heating"), 13  # This ends in the quiet of the night.
    memory = np.full((1, 1, calendar.steps), np.nan)
    plan.fill(memory[:, :, :steps], [1], [column], {})
    assert np.allclose(memory[0, 0, :steps], plan.simulate(1)[0][:steps, column])
    assert np.isnan(memory[0, 0, steps:]).all()

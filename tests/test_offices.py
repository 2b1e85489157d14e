"""Office routines and the published presence models, from the kernel alone."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis.strategies import floats
from support import OFFICE_HOURS, bare_zone

from occusim import InputError, Office, Scenario
from occusim.kernel.chains import page_transitions
from occusim.occupants.binding import build_plan

PLAIN = {"zones": ["Room"], "windows": False, "blinds": False, "lights": False}


def days_of(people=1, seeds=1, hours=OFFICE_HOURS, **settings):
    """Head counts by [day, minute]."""
    zone, calendar = bare_zone(people, hours, steps_per_hour=60, days=364)
    plan = build_plan(Scenario(offices=[Office(**PLAIN, **settings)]), [zone], calendar)
    return np.vstack(
        [plan.simulate(seed)[0][:, plan.column("Room", "people")].reshape(364, -1) for seed in range(seeds)]
    )


def spells(flags):
    edges = np.diff(np.pad(flags, ((0, 0), (1, 1))).astype(int))
    return np.nonzero(edges == -1)[1] - np.nonzero(edges == 1)[1]


def test_page_gives_its_worked_values():
    assert page_transitions(0.4, 0.42, 0.11) == pytest.approx((0.0993, 0.9011), abs=1e-4)
    assert page_transitions(0.1, 0.5, 0.11) == pytest.approx((0.4444, 1), abs=1e-4)


@given(floats(0, 1), floats(0, 1), floats(0.01, 5))
def test_page_always_reaches_the_next_share(now, then, mobility):
    arrive, stay = page_transitions(now, then, mobility)
    assert now * stay + (1 - now) * arrive == pytest.approx(then, abs=1e-9)


def test_page_keeps_the_schedule():
    hourly = days_of(10, presence="page-2008").reshape(364, 24, 60).mean(axis=(0, 2))
    assert hourly / 10 == pytest.approx(OFFICE_HOURS, abs=0.02)


def test_wang_gives_its_worked_values():
    days = days_of(seeds=6, presence="wang-2005", arrive="0:30", leave="23:30")
    days = days[days.any(axis=1)]
    assert days[:, 300:1000].mean() == pytest.approx(0.6308, abs=0.015)
    absent = days < 0.5
    starts = absent[:, 300:1000] & ~absent[:, 299:999]
    long = np.array([absent[day, 300 + minute : 331 + minute].all() for day, minute in np.argwhere(starts)])
    assert long.mean() == pytest.approx(0.4945, abs=0.02)


def test_reinhart_gives_its_worked_value():
    days = days_of(seeds=2, presence="reinhart-2001", arrive="08:00", leave="18:00")
    worked = days[days.any(axis=1)]
    assert len(worked) == 2 * 260
    assert worked.sum(axis=1).mean() / 60 == pytest.approx(8.5, abs=0.03)
    assert np.ptp((worked > 0).argmax(axis=1)) == pytest.approx(30, abs=1)


def test_the_lbnl_simulator_gives_its_worked_values():
    zone, calendar = bare_zone(1, steps_per_hour=60, days=364)
    office = Office(**PLAIN, presence="lbnl-occupancy-simulator", arrive="08:30", leave="17:30")
    plan = build_plan(Scenario(offices=[office]), [zone], calendar)
    present = plan.simulate(0)[0][:, plan.column("Room", "people")].reshape(364, -1)
    arrivals = (present[present.any(axis=1)] > 0).argmax(axis=1)
    assert (arrivals.mean(), arrivals.std()) == pytest.approx((510, 10), abs=1.5)
    assert 1 - 10 / office.presence.process.stay_min == pytest.approx(0.8333, abs=1e-4)


def test_the_default_routine_takes_its_hours_from_the_model():
    days = days_of(seeds=40)
    worked = days[days.any(axis=1)] > 0.5
    first, last = worked.argmax(axis=1), 1440 - worked[:, ::-1].argmax(axis=1)
    assert (first.mean(), last.mean()) == pytest.approx((8 * 60, 17 * 60), abs=15)
    assert 20 < first.std() < 40
    assert worked[:, 12 * 60 + 25].mean() < 0.35 < 0.9 < worked[:, 11 * 60].mean()
    assert 3 < len(spells(worked)) / len(worked) <= 4  # Two breaks and lunch.
    assert len(worked) / len(days) == pytest.approx((1 - 1 / 5) * (1 - 28 / 260), abs=0.04)
    assert spells(~days.any(axis=1).reshape(40, -1)).max() >= 7


def test_home_days_and_absences_can_be_switched_off():
    assert days_of(home_days=0, absence_days=0).any(axis=1).all()
    assert not days_of(home_days=5).any()


def test_meetings_move_people_to_the_meeting_zone_and_lose_nobody():
    zone, calendar = bare_zone(32, steps_per_hour=12, days=140)
    meeting = replace(zone, name="Meeting")

    def heads(**settings):
        plan = build_plan(Scenario(offices=[Office(**PLAIN, **settings)]), [zone, meeting], calendar)
        return [plan.simulate(0)[0][:, plan.column(name, "people")] for name in ("Room", "Meeting")]

    desks, meetings = heads(meeting_zones=["Meeting"])
    assert desks + meetings == pytest.approx(heads()[0])
    assert 0.08 < meetings.sum() / (desks + meetings).sum() < 0.2


def test_settings_that_cannot_apply_are_refused():
    with pytest.raises(InputError, match="home_days cannot be used"):
        Office(presence="page-2008", home_days=2)
    with pytest.raises(InputError, match="arrive the earlier"):
        Office(arrive="18:00", leave="9:00")


def test_working_hours_may_be_numbers():
    assert Office(arrive=8.5, leave="17") == Office(arrive="08:30", leave="17:00")

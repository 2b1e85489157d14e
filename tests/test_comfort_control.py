"""Comfort models in the kernel, in EnergyPlus and in an FMU."""

import numpy as np
import pytest
from fmi_support import Hosted
from support import CHICAGO, FAMILY, SMALL_OFFICE, bare_zone, load, save

import occusim
from occusim.fmi.generic import ZONE, generic_plan
from occusim.models.comfort_model import Measure, Person
from occusim.models.judges import Belief, Pooled
from occusim.occupants.binding import build_plan
from occusim.occupants.calendar import Calendar
from occusim.occupants.feelings import felt_by_people

IDLE = {"windows": False, "blinds": False, "lights": False, "equipment": False}


def people_who_like(*temperatures, reads="temp_operative", centre=23):
    """Synthetic people whose log-odds of "cooler" against "warmer" rise by 2 for each kelvin above what they like."""
    certain = np.zeros((4, 4)).tolist()
    people = {
        f"{t} {n}": Person(belief=Belief(mean=(t - centre, 0, centre - t, 0), covariance=certain))
        for n, t in enumerate(temperatures)
    }
    pooled = Pooled(intercepts=(0, 2, 0), slopes=(1,), spreads=(0,), prior=Belief(mean=(0,) * 4, covariance=certain))
    return occusim.ComfortModel(
        name="test", inputs={reads: Measure(centre=centre, scale=1, low=5, high=40)}, pooled=pooled, people=people
    )


def live(model, air, people=1, steps_per_hour=6, days=2, radiant=None, **comfort):
    zone, calendar = bare_zone(people, [1] * 24, steps_per_hour, days)
    office = occusim.Office(
        zones=["Room"], presence="as-modelled", comfort=occusim.Comfort(model=model, **comfort), **IDLE
    )
    plan = build_plan(occusim.Scenario(offices=[office]), [zone], calendar)
    outputs, block = plan.simulate(
        0, {"temp_air": air, "temp_radiant": radiant or air, "humidity": 50, "temp_outdoor": 20}
    )
    return {output.name: outputs[:, index] for index, output in enumerate(plan.outputs)}, felt_by_people(plan, block)


@pytest.mark.parametrize("steps_per_hour", [1, 12])
def test_hours_of_discomfort_are_the_models_own_chances(steps_per_hour):
    model = people_who_like(21, 25)
    _, felt = live(model, 22.5, 2, steps_per_hour, actions=())
    for (_, person), name in zip(felt.iterrows(), model.people, strict=True):
        chances = model.predict({"temp_operative": 22.5}, name).iloc[0]
        shares = person[["wants_warmer_h", "wants_cooler_h"]] / person["present_h"]
        assert person["model"] == name and shares.tolist() == pytest.approx([chances["warmer"], chances["cooler"]])


def test_the_two_node_model_supplies_skin_temperature():
    model = people_who_like(33, reads="temp_skin", centre=33)
    skin = occusim.comfort.two_node(19, 19, clo=occusim.comfort.daily_clothing(20)).temp_skin
    felt = live(model, 19, actions=())[1].iloc[0]
    assert felt["wants_warmer_h"] / felt["present_h"] == pytest.approx(
        model.predict({"temp_skin": skin}, "33 0")["warmer"][0]
    )


@pytest.mark.parametrize("order", [("fan", "window", "thermostat"), ("thermostat", "window", "fan")])
def test_remedies_come_in_the_stated_order(order):
    outputs, _ = live(people_who_like(20), 30, days=1, actions=order)
    used = {"fan": outputs["fan_on"] > 0, "window": outputs["window_open"] > 0, "thermostat": outputs["cooling"] < 24}
    assert (
        all(steps.any() for steps in used.values())
        and tuple(sorted(used, key=lambda name: used[name].argmax())) == order
    )
    assert outputs["cooling"].min() == 21 and (outputs["heating"] <= outputs["cooling"] - 0.5).all()


def test_clothing_helps_the_cold():
    bare, dressed = (live(people_who_like(24), 21, actions=actions)[1].iloc[0] for actions in ((), ("clothing",)))
    assert dressed["wants_warmer_h"] < 0.7 * bare["wants_warmer_h"] and dressed["actions"] >= 2


def test_personal_controller_follows_the_majority_and_makes_up_for_cold_walls():
    for liked, expected in (((21, 21, 27), 21), ((21, 27, 27), 27)):
        outputs, _ = live(people_who_like(*liked), 23, 3, actions=(), control="personal", tolerance=0)
        assert (outputs["heating"][-1], outputs["cooling"][-1]) == (expected - 0.25, expected + 0.25)
    assert (
        live(people_who_like(22), 23, radiant=20, actions=(), control="personal", tolerance=0)[0]["heating"][-1]
        == 23.25
    )


def test_pmv_controller_keeps_half_a_vote_either_way():
    outputs, _ = live(people_who_like(23), 23, actions=(), control="pmv")
    ends = np.array([outputs["heating"][-1], outputs["cooling"][-1]])
    assert occusim.comfort.pmv(ends, ends, clo=occusim.comfort.daily_clothing(20)) == pytest.approx(
        [-0.5, 0.5], abs=0.02
    )


def test_a_model_that_reads_no_room_temperature_is_refused():
    with pytest.raises(occusim.InputError, match="reads no temperature that a simulation supplies"):
        live(people_who_like(70, reads="heart rate"), 23)


def test_personal_controller_as_an_fmu_gives_the_same_actions(tmp_path):
    comfort = occusim.Comfort(control="personal", actions=["clothing", "fan", "window", "thermostat"])
    scenario, steps = (
        occusim.Scenario(offices=[occusim.Office(people_per_room=6, comfort=comfort, **IDLE)]),
        6 * 24 * 60,
    )
    host, hours = Hosted(occusim.export_fmu(tmp_path / "c.fmu", scenario=scenario).fmu, seed=5), np.arange(steps) / 6
    air = 23 + 6 * np.sin(hours / 7)
    readings = {
        "temp_air": air,
        "temp_radiant": air - 1,
        "humidity": 50 + 20 * np.sin(hours / 50),
        "temp_outdoor": air - 8,
    }
    plan = generic_plan(scenario, Calendar.regular(days=60))[0]
    found, expected = dict(zip(host.outputs, host.run(readings, steps).T, strict=True)), plan.simulate(5, readings)[0]
    for name in ("heating_setpoint_c", "cooling_setpoint_c", "fan_on", "window_open"):
        assert found[name].std() > 0 and found[name] == pytest.approx(
            expected[:, plan.column(ZONE, name.removesuffix("_setpoint_c"))]
        )


@pytest.mark.parametrize(("source", "use"), [(SMALL_OFFICE, "offices"), (FAMILY, "homes")], ids=["office", "home"])
def test_in_energyplus_personal_control_lowers_discomfort(source, use, tmp_path):
    model, found = save(load(source), tmp_path), {}
    for control in ("fixed", "personal"):
        (tmp_path / "s.toml").write_text(f'[[{use}]]\n[{use}.comfort]\ncontrol = "{control}"\nactions = ["clothing"]')
        found[control] = occusim.run(model, CHICAGO, scenario=tmp_path / "s.toml", out=tmp_path / control)
        assert not [text for text in found[control].messages if "overrides" in text or "Severe" in text]
    fixed, personal = (result.occupants for result in found.values())
    assert personal.discomfort_h < fixed.discomfort_h and personal.people["present_h"].equals(fixed.people["present_h"])
    awake = personal.zones["awake"] if use == "homes" else personal.zones["people"]
    assert personal.people["present_h"].sum() == pytest.approx(awake.to_numpy().sum() / 6, rel=0.03)
    assert (tmp_path / "personal" / "people.csv").exists()

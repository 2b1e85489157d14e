"""The many ways in which a model can say the same thing, in the real engine."""

import idfkit
import numpy as np
import pytest
from support import (
    CHICAGO,
    FAMILY,
    KOREAN,
    MIDRISE,
    PLACE,
    REFERENCE,
    SMALL_OFFICE,
    add_period,
    cli_json,
    home,
    load,
    meter_kwh,
    plain_energyplus,
    report_variable,
    save,
    variable,
    warnings_of,
)

import occusim
from occusim import Home, InputError, Model, Scenario
from occusim.models.model import Rule
from occusim.models.published.rules import certain_from, logistic

BEDROOMS = ["Bedroom 1", "Bedroom 2", "Bedroom 3"]
EAGER = Model(name="eager", device="windows", rules=[Rule(kind="arrival", action="on", predictor=logistic(5))])


def run(document, folder, scenario="home", **options):
    """Run, and check that our edits leave the model as it was until occupants drive it."""
    result = occusim.run(save(document, folder), CHICAGO, scenario=scenario, out=folder / "out", **options)
    idle = plain_energyplus(result.occupants.energyplus_dir / "in.idf", folder / "idle")
    for meter in ("Heating:NaturalGas", "Electricity:Facility"):
        assert meter_kwh(idle, meter) == pytest.approx(meter_kwh(result.baseline.energyplus_dir, meter), rel=1e-9)
    assert not result.occupants.severe
    return result


def remove(document, kind, names):
    for name in names:
        document.removeidfobject(document[kind][name])


def test_gains_and_thermostats_on_a_zone_list(tmp_path):
    document = load(FAMILY)
    document.add("ZoneList", "Upstairs", zones=[{"zone_name": name} for name in BEDROOMS])
    for kind, suffix, field in (
        ("People", "People", PLACE),
        ("Lights", "Lights", PLACE),
        ("ZoneControl:Thermostat", "Thermostat", "zone_or_zonelist_name"),
    ):
        remove(document, kind, [f"{name} {suffix}" for name in BEDROOMS[1:]])
        setattr(document[kind][f"Bedroom 1 {suffix}"], field, "Upstairs")
    document.add(
        "ZoneControl:Thermostat:OperativeTemperature",
        thermostat_name="Bedroom 1 Thermostat",
        radiative_fraction_input_mode="Constant",
        fixed_radiative_fraction=0.5,
    )
    report_variable(document, "Lights Electricity Rate")
    result = run(document, tmp_path, Scenario(homes=[Home(size=4)]))
    assert warnings_of(result) == []
    for name in BEDROOMS:
        watts = variable(result.occupants.energyplus_dir, "Lights Electricity Rate", f"{name} Bedroom 1 Lights")
        assert watts / watts.max() == pytest.approx(result.occupants.zones["lights_on", name].to_numpy())
    assert not result.occupants.zones["people", "Bedroom 1"].equals(result.occupants.zones["people", "Bedroom 2"])


@pytest.mark.parametrize("target", ["Living Room", "West", "Both"])
def test_spaces_and_space_lists(tmp_path, target):
    document = load(FAMILY)
    for side in ("West", "East"):
        document.add("Space", side, zone_name="Living Room")
        for surface in document["BuildingSurface:Detailed"]:
            if surface.name.startswith(f"Living Room {side}"):
                surface.space_name = side
    document.add("SpaceList", "Both", spaces=[{"space_name": "West"}, {"space_name": "East"}])
    people = document["People"]["Living Room People"]
    setattr(people, PLACE, target)
    people.number_of_people_calculation_method, people.floor_area_per_person = "Area/Person", 9
    setattr(document["Lights"]["Living Room Lights"], PLACE, target)
    result = run(document, tmp_path, Scenario(homes=[Home(size=4)]))
    assert warnings_of(result) == []  # Which includes: the engine reports our head counts.
    assert result.occupants.zones["people"].sum(axis=1).max() == pytest.approx(4)


def test_multipliers_and_zone_groups_give_a_mean_of_households(tmp_path):
    document = load(KOREAN)
    document["Zone"]["House"].multiplier = 2
    document.add("ZoneList", "All", zones=[{"zone_name": "House"}])
    document.add("ZoneGroup", "Floors", zone_list_name="All", zone_list_multiplier=5)
    result = run(document, tmp_path)
    assert result.zones.loc["House", "multiplier"] == 10
    assert result.occupants.zones["people", "House"].round(1).nunique() > 10
    assert result.baseline.person_hours == pytest.approx(10 * result.baseline.zones["people", "House"].sum() / 6)


def test_heating_never_passes_cooling(tmp_path):
    document = load(FAMILY)
    document["Schedule:Constant"]["Cooling Setpoint"].hourly_value = 22
    result = run(document, tmp_path, home(setpoints={"awake": 25, "asleep": 25, "away": 25}))
    highest = result.occupants.zones["heating_setpoint_c"].max()
    assert (highest["Living Room"], highest["Kitchen"]) == (21.5, 25)


def test_an_added_opening_gives_the_stated_airflow(tmp_path):
    document = load(KOREAN, (1, 9), (1, 10))
    report_variable(document, "Zone Outdoor Air Wind Speed")
    report_variable(document, "Zone Ventilation Current Density Volume Flow Rate")
    result = run(document, tmp_path, home(windows=EAGER))
    folder, area = result.occupants.energyplus_dir, result.zones.loc["House", "openable_m2"]
    assert area == pytest.approx(0.2 * 8.05, abs=0.001)
    difference = 20 - result.occupants.series["temp_outdoor"]
    stack = 0.6 / 3 * area * np.sqrt(9.81 * 1.3 * difference / 293.15)
    by_hand = np.hypot(stack, 0.025 * area * variable(folder, "Zone Outdoor Air Wind Speed", "House"))
    flow = variable(folder, "Zone Ventilation Current Density Volume Flow Rate", "House")
    opened = result.occupants.zones["window_open", "House"]
    assert opened.mean() > 0.3
    assert flow.sum() == pytest.approx((by_hand * opened).sum(), rel=0.15)


def test_airflow_network(tmp_path):
    document = load(FAMILY)
    document.add("AirflowNetwork:SimulationControl", "Network", airflownetwork_control="MultizoneWithoutDistribution")
    document.add(
        "AirflowNetwork:MultiZone:Component:SimpleOpening",
        "Casement",
        air_mass_flow_coefficient_when_opening_is_closed=1e-4,
        minimum_density_difference_for_two_way_flow=1e-4,
        discharge_coefficient=0.6,
    )
    document.add("AirflowNetwork:MultiZone:Zone", zone_name="Living Room", ventilation_control_mode="NoVent")
    for name in ("Living Room West Window South", "Living Room West Window West"):
        document.add("AirflowNetwork:MultiZone:Surface", surface_name=name, leakage_component_name="Casement")
    result = run(document, tmp_path, home(windows=EAGER))
    opened, air = (result.occupants.zones[name, "Living Room"] for name in ("window_open", "ventilation_ach"))
    assert air[opened == 1].mean() > 1 > 20 * air[opened == 0].mean()
    assert any("opening of the AirflowNetwork" in message for message in result.messages)


def test_a_co2_reading_is_added_when_a_model_needs_it(tmp_path):
    rule = Rule(kind="transition", action="on", step_min=5, predictor=certain_from("co2", 600))
    result = run(load(KOREAN), tmp_path, home(size=4, windows=Model(name="stuffy", device="windows", rules=[rule])))
    assert result.occupants.zones["window_open", "House"].any()


def test_site_sunshine_matches_the_weather_file(tmp_path):
    rule = Rule(kind="transition", action="on", step_min=1, predictor=certain_from("solar_outdoor", 600))
    shut = Rule(kind="transition", action="off", step_min=1, predictor=logistic(1200, solar_outdoor=-2))
    scenario = home(size=6, household="at-home", windows=Model(name="sunny", device="windows", rules=[rule, shut]))
    zones = run(load(KOREAN, (6, 1), (6, 14)), tmp_path, scenario).occupants.zones.resample("h").mean()
    measured = np.loadtxt(CHICAGO, delimiter=",", skiprows=8, usecols=13)[151 * 24 : 165 * 24]
    opened, awake = zones["window_open", "House"], zones["awake", "House"] > 1
    assert opened[awake & (measured > 750)].mean() > 0.95
    assert opened[awake & (measured < 450)].mean() < 0.05


def test_hvac_templates(tmp_path):
    document = load(KOREAN)
    for kind in (
        "ZoneControl:Thermostat",
        "ZoneHVAC:IdealLoadsAirSystem",
        "ZoneHVAC:EquipmentList",
        "ZoneHVAC:EquipmentConnections",
    ):
        document.removeallidfobjects(kind)
    document.add("HVACTemplate:Thermostat", "Stat", constant_heating_setpoint=20, constant_cooling_setpoint=27)
    document.add("HVACTemplate:Zone:IdealLoadsAirSystem", zone_name="House", template_thermostat_name="Stat")
    result = run(document, tmp_path, home(setpoints={"awake": 18, "asleep": 18, "away": 18}))
    assert 0 < result.occupants.heating_kwh < 0.97 * result.baseline.heating_kwh


def test_epjson_gives_the_result_of_the_idf(tmp_path):
    idf = save(load(SMALL_OFFICE), tmp_path)
    converted = plain_energyplus(idf, tmp_path / "converted", CHICAGO, "--convert-only") / "model.epJSON"
    from_idf, from_json = (occusim.run(path, CHICAGO, scenario="office") for path in (idf, converted))
    assert from_json.occupants.person_hours == pytest.approx(from_idf.occupants.person_hours)
    assert from_json.occupants.heating_kwh == pytest.approx(from_idf.occupants.heating_kwh, rel=1e-3)
    assert from_json.occupants.heating_kwh != pytest.approx(from_json.baseline.heating_kwh, rel=1e-3)


def test_a_schedule_file_beside_the_model(tmp_path):
    document = load(KOREAN)
    (tmp_path / "자료").mkdir()
    (tmp_path / "자료" / "my people.csv").write_text("".join(f"{int(hour % 24 < 6)}\n" for hour in range(8760)))
    fields = {"schedule_type_limits_name": "Fraction", "column_number": 1, "rows_to_skip_at_top": 0}
    schedule = document.add("Schedule:File", "Nights", file_name="자료\\my people.csv", **fields)
    document["People"]["House People"].number_of_people_schedule_name = "Nights"
    people = run(document, tmp_path, "as-modelled").occupants.zones["people", "House"]
    assert (people[people.index.hour == 3] == 2).all() and not people[people.index.hour == 12].any()
    schedule.file_name = "gone.csv"
    with pytest.raises(InputError, match=r"'Nights' reads gone\.csv"):
        occusim.run(save(document, tmp_path), CHICAGO)


def test_several_run_periods_with_daylight_saving_and_a_holiday(tmp_path):
    document = load(SMALL_OFFICE, (12, 30), (1, 3))
    add_period(document, "Summer", (7, 3), (7, 5))
    people = run(document, tmp_path, "as-modelled").occupants.zones["people"].sum(axis=1)
    assert len(people) == 8 * 144 and str(people.index[2 * 144]) == "2018-01-01 00:00:00"
    assert people["2017-07-04 09:00"] < 6 < 20 < people["2017-07-05 09:00"]
    # The office fills at 08:00 on the clock, which in summer is 07:00 standard time.
    assert people["2018-01-03 07:30"] < 14 < people["2017-07-05 07:30"]


def test_the_models_own_ems_keeps_its_targets(tmp_path):
    idf = save(load(REFERENCE["ASHRAE901_OfficeSmall_STD2019_Denver"]), tmp_path)
    result = occusim.run(idf, CHICAGO, scenario="office")
    assert "lights_on" not in result.occupants.zones
    assert any(message.startswith("Left as modelled: lights") and "own EMS" in message for message in result.messages)
    lights = {"lights": ("Lights", "Electricity Rate", "Core_ZN_Lights")}
    with pytest.raises(InputError, match="own EMS drives"):
        occusim.run(idf, CHICAGO, controllers=[occusim.Controller(print, actuators=lights)])


def test_an_overridden_setpoint_is_reported(tmp_path):
    document = load(KOREAN)
    document.add("Schedule:Constant", "Offset", hourly_value=1)
    document.add(
        "FaultModel:ThermostatOffset", "Fault", thermostat_name="House Thermostat", reference_thermostat_offset=2.3
    )
    result = occusim.run(save(document, tmp_path), CHICAGO, scenario="home")
    assert any("overrides the occupants' heating set-points, in House" in message for message in result.messages)


def test_inspect_says_what_each_zone_is_and_why_not():
    zones = {zone["name"]: zone for zone in cli_json("inspect", MIDRISE)["zones"]}
    assert len({zone["home"] for zone in zones.values()} - {None}) == 23
    assert [name for name, zone in zones.items() if zone["office"]] == ["Office"]
    assert zones["M N1 Apartment"]["multiplier"] == 2
    assert len(zones["M N1 Apartment"]["can_drive"]) == 8
    assert "no People" in zones["G Corridor"]["cannot_drive"]["people"]
    assert {zone.home for zone in occusim.inspect(FAMILY)} == {1}


def test_flats_are_told_apart_by_their_rooms_names(tmp_path):
    document = load(FAMILY)
    names = {
        "Living Room": "Flat A Lounge",
        "Hall": "Flat A Hall",
        "Bedroom 1": "Flat A Bed 1",
        "Bedroom 2": "Flat A Bed 2",
    }
    names |= {"Kitchen": "Flat B Living", "Bedroom 3": "Flat B Bedroom", "Bathroom": "Flat B Bath"}
    for old, new in names.items():
        document.rename("Zone", old, new)
    homes = {zone.name: zone.home for zone in occusim.inspect(save(document, tmp_path))}
    assert all(number == homes["Flat A Hall" if "A" in name else "Flat B Bath"] for name, number in homes.items())
    assert set(homes.values()) == {1, 2}


def test_a_scenario_that_fits_no_zone_is_refused():
    with pytest.raises(InputError, match="No zone looks like a home"):
        occusim.run(SMALL_OFFICE, CHICAGO, scenario="home")


def test_inspect_needs_no_engine_of_the_models_version(tmp_path):
    document = load(KOREAN)
    document["Version"].first().version_identifier = "26.1"
    (tmp_path / "new.idf").write_text(idfkit.write_idf(document).replace("25.2", "26.1"))
    assert occusim.inspect(tmp_path / "new.idf")[0].people == 2


def renamed(names):
    document = load(FAMILY)
    for zone, name in zip(list(document["Zone"]), names, strict=True):
        document.rename("Zone", zone.name, name)
    return document


def homes_of(document):
    return [zone.home for zone in occusim.inspect(document)]


def test_small_flats_round_a_corridor_are_not_one_household():
    document = renamed(["Corridor", *(f"Apartment {letter}" for letter in "ABCDEF")])
    for people in document["People"]:
        people.number_of_people, people.number_of_people_schedule_name = 1, "Parents Presence"
    assert sorted(homes_of(document), key=str) == [1, 2, 3, 4, 5, 6, None]


def test_rooms_with_plain_names_and_one_schedule_are_one_home():
    document = renamed([f"Thermal Zone {number}" for number in range(7)])
    for people in document["People"]:
        people.number_of_people, people.number_of_people_schedule_name = 0.5, "Parents Presence"
    assert homes_of(document) == [1] * 7


def test_common_spaces_are_neither_homes_nor_offices():
    hotel = occusim.inspect(REFERENCE["RefBldgLargeHotelNew2004_Chicago"])
    assert {zone.name[:4] for zone in hotel if zone.home} == {"Room"}
    market = occusim.inspect(REFERENCE["RefBldgSuperMarketNew2004_Chicago"])
    assert [zone.name for zone in market if zone.office] == ["Office"]


def test_a_room_kept_at_frost_protection_stays_so_and_a_vacant_home_falls_to_it(tmp_path):
    document = load(KOREAN)
    vacant = occusim.run(document, CHICAGO, scenario=Scenario(homes=[Home(size=0)])).occupants
    assert (vacant.zones["heating_setpoint_c", "House"] == 7).all() and vacant.electricity_kwh == 0
    document["Schedule:Constant"]["Heating Setpoint"].hourly_value = 10
    result = occusim.run(document, CHICAGO, scenario="home")
    assert (result.occupants.zones["heating_setpoint_c", "House"] == 10).all()
    assert any("never reaches 14" in message for message in result.messages)


def test_a_fixed_vent_stays_and_a_scheduled_one_is_taken_over_with_a_message():
    document = load(FAMILY)
    document["ZoneVentilation:WindandStackOpenArea"]["Kitchen Opening"].opening_area_fraction_schedule_name = "Always"
    document["ZoneVentilation:WindandStackOpenArea"][
        "Hall Opening"
    ].opening_area_fraction_schedule_name = "Hall Presence"
    document["WindowShadingControl"]["Kitchen Blinds"].schedule_name = "Always"
    result = occusim.run(document, CHICAGO, scenario="home")
    assert result.occupants.zones["ventilation_ach", "Kitchen"].min() > 1
    assert warnings_of(result) == [
        "Left as modelled: blinds in Kitchen (the model keeps them down).",
        "The occupants' windows replace the model's own natural ventilation in Hall.",
    ]


def test_other_equipment_and_two_objects_on_one_line(tmp_path):
    text = save(load(KOREAN), tmp_path).read_text()
    more = "OtherEquipment,A,Electricity,House,Appliances,Power/Area,,2; OtherEquipment,B,None,House,Always,,5; ! Two\n"
    (tmp_path / "model.idf").write_text(text + more)
    result = occusim.run(tmp_path / "model.idf", CHICAGO, scenario=Scenario(homes=[Home(size=0)]))
    assert result.baseline.end_uses_kwh["equipment"] > 20 and result.occupants.end_uses_kwh["equipment"] == 0


def test_a_spaces_stated_area_counts():
    document = load(KOREAN)
    document.add("Space", "A", zone_name="House", floor_area=10)
    document.add("Space", "B", zone_name="House", floor_area=34.52)
    for surface in document["BuildingSurface:Detailed"]:
        surface.space_name = "B" if surface.name == "Wall East" else "A"
    people = document["People"].first()
    setattr(people, PLACE, "A")
    people.number_of_people_calculation_method, people.people_per_floor_area = "People/Area", 0.2
    assert not any("head counts" in message for message in occusim.run(document, CHICAGO).messages)

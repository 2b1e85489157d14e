"""Our FMU in plain EnergyPlus, and others' FMUs in `occusim run`."""

import zipfile

import numpy as np
import pytest
from fmi_support import Hosted
from fmpy.validation import validate_fmu
from support import (
    CHICAGO,
    FAMILY,
    KOREAN,
    MIDRISE,
    SMALL_OFFICE,
    add_period,
    cli,
    cli_json,
    home,
    load,
    plain_energyplus,
    query,
    report_variable,
    save,
    severe_count,
    sizes,
    variable,
)

import occusim
from occusim.models.model import Rule
from occusim.models.published.rules import logistic

pytestmark = pytest.mark.slow

_REPORTED = """
SELECT {} FROM ReportData JOIN ReportDataDictionary USING (ReportDataDictionaryIndex)
JOIN Time USING (TimeIndex) JOIN EnvironmentPeriods USING (EnvironmentPeriodIndex)
WHERE Name = ? AND EnvironmentType = 3 AND NOT coalesce(WarmupFlag, 0)
"""


@pytest.mark.parametrize(
    ("source", "scenario"),
    [(FAMILY, "home"), (SMALL_OFFICE, "office"), (MIDRISE, "home")],
    ids=["family", "office", "midrise"],
)
def test_an_attached_fmu_agrees_with_run(tmp_path, source, scenario):
    document = load(source, (1, 1), (12, 31))
    document.add("Output:Meter", key_name="Heating:EnergyTransfer", reporting_frequency="RunPeriod")
    idf = save(document, tmp_path)
    live = occusim.run(idf, CHICAGO, scenario=scenario, seed=3, out=tmp_path / "live")
    made = cli_json(
        "fmu", "attach", idf, "--weather", CHICAGO, "--scenario", scenario, "--seed", 3, "--out", tmp_path / "made"
    )
    assert validate_fmu(made["fmu"]) == []
    plain = plain_energyplus((tmp_path / "made").rename(tmp_path / "moved") / idf.name, tmp_path / "plain")
    assert sizes(plain) == sizes(live.baseline.energyplus_dir)
    assert severe_count(plain) <= severe_count(live.occupants.energyplus_dir)
    heating = query(plain, _REPORTED.format("sum(Value)"), "Heating:EnergyTransfer")[0][0] / 3.6e6
    print(heating, live.occupants.heating_demand_kwh, live.baseline.heating_demand_kwh)
    assert heating == pytest.approx(live.occupants.heating_demand_kwh, rel=0.01)
    assert heating != pytest.approx(live.baseline.heating_demand_kwh, rel=0.01)


def test_presence_is_not_late_names_stay_text_and_the_calendar_is_guarded(tmp_path):
    name, document = 'Zoé\'s "<방>" & co', load(KOREAN, (4, 10), (4, 16))
    document.rename("Zone", "House", name)
    report_variable(document, "Zone People Occupant Count")
    made = occusim.attach_fmu(save(document, tmp_path), weather=CHICAGO, scenario="home", out=tmp_path / "made")
    assert validate_fmu(str(made.fmu)) == [] and name in made.variables[-1].description
    plain = plain_energyplus(made.idf, tmp_path / "plain")
    live = occusim.run(document, CHICAGO, scenario="home").occupants.zones["people", name].to_numpy()
    counts = [value for (value,) in query(plain, _REPORTED.format("Value"), "Zone People Occupant Count")]
    assert np.ptp(live) > 0 and counts[1:] == pytest.approx(live[1:])

    with pytest.raises(occusim.InputError, match="already has"):
        occusim.attach_fmu(made.idf, out=tmp_path / "again")
    changed = save(load(made.idf, (4, 11), (4, 16)), made.idf.parent, "changed.idf")
    with pytest.raises(AssertionError, match="7001"):
        plain_energyplus(changed, tmp_path / "changed")
    add_period(document, "Second", (5, 1), (5, 2))
    with pytest.raises(occusim.InputError, match="first run period only"):
        occusim.attach_fmu(document, out=tmp_path / "two")


def test_the_attached_fmu_gets_the_sun_on_the_ground(tmp_path):
    rule = Rule(kind="state", action="on", step_min=60, predictor=logistic(-3, solar_outdoor=0.01))
    scenario, document = home(blinds=occusim.Model(name="sun", device="blinds", rules=[rule])), load(KOREAN)
    parts = ("Diffuse Solar Radiation Rate per Area", "Direct Solar Radiation Rate per Area", "Solar Altitude Angle")
    for part in parts:
        report_variable(document, f"Site {part}")
    report_variable(document, "occusim_input_6")
    made = occusim.attach_fmu(document, weather=CHICAGO, scenario=scenario, out=tmp_path / "made")
    assert [v.name for v in made.variables if v.reference == 6] == ["solar_outdoor"]
    plain = plain_energyplus(made.idf, tmp_path / "plain")
    diffuse, direct, altitude = (variable(plain, f"Site {part}", "Environment") for part in parts)
    expected = diffuse + direct * np.sin(np.radians(altitude)).clip(0)
    assert direct.max() > 100 and variable(plain, "occusim_input_6", "EMS") == pytest.approx(expected)


SCENARIO = """
[as_modelled]
people = false

[[fmus]]
path = "guest.fmu"
parameters = { seed = 4 }
inputs = { temp_air = ["Zone Mean Air Temperature", "House"] }
outputs = { heating_setpoint_c = ["Zone Temperature Control", "Heating Setpoint", "House"] }
"""


def repack(source, target, edit):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(*edit(name, old.read(name)))


def guest(folder, fmi=2):
    (folder / "s.toml").write_text(SCENARIO)
    habit = home(
        setpoints={"awake": 21, "asleep": 15, "away": 12}, thermostat="kaspar-2024-thermostat", holiday_nights=0
    )
    return occusim.export_fmu(folder / "guest.fmu", scenario=habit, fmi=fmi).fmu


@pytest.mark.parametrize("fmi", [2, 3])
def test_a_scenario_hosts_an_fmu(tmp_path, fmi):
    host = Hosted(guest(tmp_path, fmi), 8 * 86_400.0, seed=4)
    sensed = []

    def note(_time, sensors):
        sensed.append(sensors["air"])

    note.sensed = sensed
    watcher = occusim.Controller(note, {"air": ("Zone Mean Air Temperature", "House")})
    result = occusim.run(load(KOREAN), CHICAGO, scenario=tmp_path / "s.toml", controllers=watcher)
    (watched,), column = result.controllers, host.outputs.index("heating_setpoint_c")
    expected = np.array([host.step(temp_air=air)[column] for air in watched.step.sensed])
    found = result.occupants.zones["heating_setpoint_c", "House"].to_numpy()
    # The devices of a late start have lived on other inputs here, until their first night.
    assert np.ptp(found) > 5 and found[144:] == pytest.approx(expected[144:])
    assert any("SHA-256" in message and "temp_outdoor" in message for message in result.messages)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (None, "not a readable FMU"),
        (lambda name, data: (name, data[:500]), "not a readable FMU"),
        (lambda name, data: (name, data.replace(b"<CoSimulation", b"<ModelExchange")), "is for model exchange"),
        (lambda name, data: (name.replace("binaries/", "binaries/other-"), data), "no library for this platform"),
        (lambda name, data: (name, data.replace(b'"temp_air"', b'"temp_airs"')), "Did you mean 'temp_airs'"),
    ],
)
def test_an_unusable_fmu_is_refused(tmp_path, edit, message):
    whole = guest(tmp_path).rename(tmp_path / "whole.fmu")
    repack(whole, tmp_path / "guest.fmu", edit) if edit else (tmp_path / "guest.fmu").write_bytes(
        whole.read_bytes()[:999]
    )
    finished = cli("run", KOREAN, "--weather", CHICAGO, "--scenario", tmp_path / "s.toml", "--out", tmp_path / "out")
    assert finished.returncode == 2 and message in finished.stderr and not (tmp_path / "out").exists()


def test_an_fmu_in_kelvin_is_converted(tmp_path):
    """Relabelled, the set-point of 12 to 21 is in kelvin, which is far below freezing."""
    whole = guest(tmp_path).rename(tmp_path / "whole.fmu")
    repack(whole, tmp_path / "guest.fmu", lambda name, data: (name, data.replace(b'unit="degC"', b'unit="K"')))
    result = occusim.run(load(KOREAN), CHICAGO, scenario=tmp_path / "s.toml")
    assert (
        result.occupants.heating_kwh == 0
        and "Converted between °C and K: temp_air, heating_setpoint_c." in " ".join(result.messages)
    )


@pytest.mark.parametrize("fmi", [2, 3])
def test_a_temperature_difference_is_not_converted(tmp_path, fmi):
    offset = {"thermostat_offset_k": ("Zone Temperature Control", "Heating Setpoint", "House")}
    scenario = occusim.Scenario(fmus=[occusim.Fmu(path=guest(tmp_path, fmi), outputs=offset)])
    setpoints = occusim.run(load(KOREAN), CHICAGO, scenario=scenario).occupants.zones["heating_setpoint_c", "House"]
    assert setpoints.between(-3.001, 3.001).all()

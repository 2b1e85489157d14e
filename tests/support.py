"""Test models, and a plain EnergyPlus run that shares no code with occusim."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import idfkit
import numpy as np

import occusim
from occusim.energyplus.document import ModelFile
from occusim.energyplus.engine import Engine
from occusim.energyplus.library import bundled_package
from occusim.energyplus.setting import read_setting
from occusim.energyplus.weather import Weather
from occusim.occupants.building import Load, Setpoint, Window, Zone
from occusim.occupants.calendar import Calendar

CHICAGO = occusim.bundled_weather("Chicago")
FAMILY, KOREAN = occusim.template_path("family-house"), occusim.template_path("korean-house")
REFERENCE = {path.stem: path for path in sorted((bundled_package() / "data" / "model").glob("*.idf"))}
SMALL_OFFICE = REFERENCE["RefBldgSmallOfficeNew2004_Chicago"]
MIDRISE = REFERENCE["RefBldgMidriseApartmentNew2004_Chicago"]
PLACE = "zone_or_zonelist_or_space_or_spacelist_name"
NOTHING = {
    "setpoints": False,
    "thermostat": False,
    "cooling": False,
    "windows": False,
    "blinds": False,
    "lights": False,
    "equipment": False,
    "hot_water": False,
}


def home(**settings):
    """A home in which only the named behaviours act."""
    return occusim.Scenario(homes=[occusim.Home(**(NOTHING | settings))])


def load(source, start=(1, 9), end=(1, 15)):
    """A model as an idfkit document, with one run period, and its results going to SQLite."""
    document = idfkit.load_idf(str(source), strict=False)
    for kind in ("RunPeriod", "Output:SQLite", "Output:Variable", "Output:Meter", "Output:Meter:MeterFileOnly"):
        document.removeallidfobjects(kind)
    add_period(document, "Test", start, end)
    document.add("Output:SQLite", option_type="Simple")
    for meter in ("Electricity:Facility", "Heating:NaturalGas", "Heating:Electricity"):
        document.add("Output:Meter", key_name=meter, reporting_frequency="RunPeriod")
    for control in document["SimulationControl"]:
        control.run_simulation_for_sizing_periods = "No"
        control.run_simulation_for_weather_file_run_periods = "Yes"
    return document


def add_period(document, name, start, end, **fields):
    dates = dict(zip(("begin_month", "begin_day_of_month", "end_month", "end_day_of_month"), start + end, strict=True))
    return document.add("RunPeriod", name, **dates, **fields)


def save(document, folder, name="model.idf"):
    idfkit.save_idf(document, folder / name, encoding="utf-8")
    return folder / name


def report_variable(document, name, key="*"):
    document.add("Output:Variable", key_value=key, variable_name=name, reporting_frequency="Timestep")


_PLAIN = """
import sys
from pyenergyplus.api import EnergyPlusAPI
api = EnergyPlusAPI()
sys.exit(api.runtime.run_energyplus(api.state_manager.new_state(), sys.argv[1:]))
"""


def plain_energyplus(idf, folder, weather=CHICAGO, *options):
    folder.mkdir()
    command = [sys.executable, "-W", "ignore", "-c", _PLAIN, *options, "-w", str(weather), "-d", ".", str(idf)]
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert finished.returncode == 0, (folder / "eplusout.err").read_text()[-3000:]
    return folder


def query(folder, sql, *parameters):
    with closing(sqlite3.connect(Path(folder) / "eplusout.sql")) as database:
        return database.execute(sql, parameters).fetchall()


_VALUES = """
SELECT Value FROM ReportData JOIN ReportDataDictionary USING (ReportDataDictionaryIndex) JOIN Time USING (TimeIndex)
JOIN EnvironmentPeriods USING (EnvironmentPeriodIndex)
WHERE Name = ? AND EnvironmentType = 3 AND {} ORDER BY TimeIndex
"""


def meter_kwh(folder, name):
    return sum(value for (value,) in query(folder, _VALUES.format("ReportingFrequency = 'Run Period'"), name)) / 3.6e6


def variable(folder, name, key):
    rows = query(
        folder, _VALUES.format("upper(KeyValue) = ? AND ReportingFrequency LIKE '%Timestep'"), name, key.upper()
    )
    assert rows, (name, key)
    return np.array(rows).ravel()


def sizes(folder):
    """Every autosized value, at full precision."""
    components = query(folder, "SELECT CompType, CompName, Description, Value FROM ComponentSizes")
    return sorted(components) + sorted(
        query(folder, "SELECT ZoneName, LoadType, UserDesLoad, UserDesFlow FROM ZoneSizes")
    )


def severe_count(folder):
    return (Path(folder) / "eplusout.err").read_text(errors="replace").count("** Severe")


def cli(*arguments, cwd=None):
    command = [sys.executable, "-m", "occusim", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, encoding="utf-8", cwd=cwd)


def cli_json(*arguments, cwd=None):
    finished = cli(*arguments, "--json", cwd=cwd)
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def setting_of(idf, weather=CHICAGO, **options):
    with Engine() as engine:
        return read_setting(engine, ModelFile.read(idf), Weather.read(weather), occusim.Scenario(), **options)


OFFICE_HOURS = [0] * 6 + [0.1, 0.2] + [0.95] * 4 + [0.5] + [0.95] * 4 + [0.3] + [0.1] * 2 + [0.05] * 4


def bare_zone(people=5.0, hours=OFFICE_HOURS, steps_per_hour=6, days=365, name="Room", multiplier=1):
    """A zone with every control, and its calendar, with no IDF behind them."""
    calendar = Calendar.regular(days=days, steps_per_hour=steps_per_hour)
    presence = np.tile(np.repeat(np.array(hours, float), steps_per_hour), days)
    schedules = {"P": presence, "L": 0.05 + 0.85 * (presence > 0.15), "H": presence * 0 + 20, "C": presence * 0 + 24}
    zone = Zone(
        name,
        multiplier,
        floor_area_m2=100,
        people=[Load("People", "people", name, "P", people)],
        lights=[Load("Lights", "lights", name, "L")],
        heating=[Setpoint("thermostat", 1, "heating", "H", "C", 0.5)],
        cooling=[Setpoint("thermostat", 1, "cooling", "C")],
        windows=[Window("window", 10, 1.3, 0.7, True)],
    )
    return zone, replace(calendar, schedules=schedules)


def warnings_of(result):
    return [message for message in result.messages if not message.startswith("Found ")]

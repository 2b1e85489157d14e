"""A model, surveyed and with its calendar: what every job starts from."""

import hashlib
import platform
from collections.abc import Iterable
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

import numpy as np

from occusim.energyplus.bundled import bundled_weather
from occusim.energyplus.document import Document, ModelFile, number, objects
from occusim.energyplus.engine import Simulator
from occusim.energyplus.preparation import Prepared, expand_templates, has_templates, prepare
from occusim.energyplus.probe import probe
from occusim.energyplus.survey import Actuator, ZoneSurvey
from occusim.energyplus.weather import Weather
from occusim.occupants.calendar import DEFAULT_LATITUDE, Calendar, Daylight
from occusim.occupants.plan import load_kernel
from occusim.occupants.scenario import Scenario
from occusim.occupants.uses import check_zone_names


@dataclass(frozen=True)
class Setting:
    """`document` is the prepared model, parsed. Wiring a plan edits it."""

    prepared: Prepared
    document: Document
    survey: ZoneSurvey
    calendar: Calendar


def stand_in_weather(model: ModelFile) -> Weather:
    """For the calendar only: a typical year with no holidays or daylight saving of its own."""
    sites = objects(model.parse(), "Site:Location")
    latitude = number(sites[0], "latitude", DEFAULT_LATITUDE) if sites else DEFAULT_LATITUDE
    weather = Weather.read(bundled_weather())
    unknown = np.full_like(weather.temp_daily_mean, np.nan)
    return replace(weather, daylight=Daylight.at_latitude(latitude), temp_daily_mean=unknown)


def read_setting(
    engine: Simulator,
    model: ModelFile,
    weather: Weather,
    scenario: Scenario,
    *,
    annual: bool = False,
    expand: bool = True,
    warm_kernel: bool = False,
    claimed: Iterable[Actuator] = (),
) -> Setting:
    """Check and survey the model, and probe its calendar. Any version will do."""
    document = model.parse()
    if expand and has_templates(document) and model.version == engine.version[:2]:
        model = expand_templates(model, document, engine.folder)
        document = model.parse()
    prepared = prepare(model, document, annual=annual)
    survey = ZoneSurvey(document, claimed)
    check_zone_names(scenario, survey.zones)
    schedules = [name for zone in survey.zones if zone.people for name in zone.schedules()]
    # Planning a home runs the kernel in this process, so load it while the engine works.
    meanwhile = load_kernel if warm_kernel or scenario.homes else None
    calendar = probe(engine, prepared, document, weather, schedules, meanwhile)
    return Setting(prepared, document, survey, calendar)


def provenance(
    model: ModelFile, weather: Weather | None, scenario: Scenario, seed: int, engine: Simulator
) -> dict[str, Any]:
    """What it takes to repeat a result."""
    scenario_hash = hashlib.sha256(scenario.model_dump_json().encode()).hexdigest()
    return {
        "seed": seed,
        "inputs": {
            "model": {"name": model.path.name, "sha256": model.sha256},
            **({"weather": {"name": weather.path.name, "sha256": weather.sha256}} if weather else {}),
            "scenario": {"name": scenario.name, "sha256": scenario_hash},
        },
        "versions": versions(engine),
    }


def versions(engine: Simulator) -> dict[str, str]:
    packages = {package: version(package) for package in ("occusim", "numba", "idfkit")}
    return {"energyplus": ".".join(map(str, engine.version)), "python": platform.python_version(), **packages}

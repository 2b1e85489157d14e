"""A model, surveyed and with its calendar: what every job starts from."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from occusim.energyplus.document import Document, ModelFile
from occusim.energyplus.engine import Engine
from occusim.energyplus.preparation import Prepared, check_version, expand_templates, has_templates, prepare
from occusim.energyplus.probe import probe
from occusim.energyplus.survey import Actuator, Survey
from occusim.energyplus.weather import Weather
from occusim.occupants.calendar import Calendar
from occusim.occupants.plan import load_kernel
from occusim.occupants.scenario import Scenario
from occusim.occupants.uses import check_zone_names


@dataclass(frozen=True)
class Setting:
    """`document` is the prepared model, parsed. Wiring a plan edits it."""

    prepared: Prepared
    document: Document
    survey: Survey
    calendar: Calendar


def read_setting(
    engine: Engine,
    model: ModelFile,
    weather: Weather,
    scenario: Scenario,
    *,
    annual: bool = False,
    to_run: bool = True,
    claimed: Iterable[Actuator] = (),
) -> Setting:
    """Check and survey the model, and probe its calendar. Unless it is `to_run`, any version will do."""
    if to_run:
        check_version(model, engine.version)
    document = model.parse()
    if has_templates(document) and model.version == engine.version[:2]:
        model = expand_templates(model, document, engine.folder)
        document = model.parse()
    prepared = prepare(model, document, annual=annual)
    survey = Survey(document, claimed)
    check_zone_names(scenario, survey.zones)
    schedules = [name for zone in survey.zones if zone.people for name in zone.schedules()]
    warm_up = load_kernel if scenario.homes else None  # Planning a home runs the kernel in this process.
    with tempfile.TemporaryDirectory(prefix="occusim-", ignore_cleanup_errors=True) as scratch:
        calendar = probe(engine, prepared, document, weather, schedules, Path(scratch) / "calendar", warm_up)
    return Setting(prepared, document, survey, calendar)

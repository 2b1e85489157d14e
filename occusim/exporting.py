"""Export occupants as FMUs, alone or wired into a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from occusim.energyplus.edits import without_occupants
from occusim.energyplus.engine import Engine
from occusim.energyplus.foreign import ModelSource, model_file
from occusim.energyplus.preparation import copy_files
from occusim.energyplus.setting import Setting, provenance, read_setting, stand_in_weather
from occusim.energyplus.weather import Weather
from occusim.energyplus.wiring import wire
from occusim.errors import InputError
from occusim.files import new_file, new_folder
from occusim.fmi.archive import pack
from occusim.fmi.attaching import FMU_FILE, WARM_UP_MESSAGE, check_attachable, connected, wire_fmu
from occusim.fmi.generic import generic_plan
from occusim.fmi.linking import choose_platforms
from occusim.fmi.variables import OF_A_BUILDING, Variable, list_variables
from occusim.models.model import Model
from occusim.occupants.binding import build_plan
from occusim.occupants.plan import Plan
from occusim.occupants.scenario import Scenario, load_scenario
from occusim.report.fmu import fmu_page


@dataclass(frozen=True)
class FmuResult:
    """Only an attached FMU has an `idf`."""

    fmu: Path
    idf: Path | None
    variables: list[Variable]
    messages: list[str]

    def summary(self) -> dict[str, Any]:
        names = {
            f"{kind}s": [variable.name for variable in self.variables if variable.causality == kind]
            for kind in ("parameter", "input", "output")
        }
        return {
            "fmu": str(self.fmu),
            **({"idf": str(self.idf)} if self.idf else {}),
            **names,
            "messages": self.messages,
        }


def _scenario(source: Scenario | str | Path) -> Scenario:
    scenario = load_scenario(source)
    if scenario.fmus:
        raise InputError("The scenario's [[fmus]] cannot go inside an FMU. Leave them out, or use `occusim run`.")
    return scenario


def _building_plan(
    idf: ModelSource,
    weather: str | Path | None,
    scenario: Scenario,
    seed: int,
    annual: bool,
    install: str | Path | None,
) -> tuple[Setting, Plan, dict[str, Any], list[str]]:
    with Engine(install) as engine:
        given = model_file(idf)
        epw = Weather.read(weather) if weather else stand_in_weather(given)
        setting = read_setting(engine, without_occupants(given), epw, scenario, annual=annual, expand=False)
        record = provenance(given, epw if weather else None, scenario, seed, engine)
    plan = build_plan(scenario, setting.survey.zones, setting.calendar)
    messages = [*setting.prepared.messages, *plan.messages]
    if not weather:
        messages.append(
            "With no weather file, the calendar has only the model's own holidays and daylight saving, and the "
            "running mean outdoors starts from the first step. Give --weather for the file's own."
        )
    return setting, plan, record, messages


def export_fmu(
    out: str | Path,
    *,
    scenario: Scenario | str | Path = "home",
    model: Model | str | Path | None = None,
    fmi: int = 2,
    platforms: str | Sequence[str] | None = None,
    seed: int = 0,
    idf: ModelSource | None = None,
    weather: str | Path | None = None,
    annual: bool = False,
    energyplus: str | Path | None = None,
) -> FmuResult:
    """Write a co-simulation FMU that needs nothing on its host.

    Parameters
    ----------
    out
        A new .fmu file.
    model
        A model, its name or its file. The scenario's people then do nothing but operate its device.
    fmi, platforms
        1, 2 or 3; and any of "linux", "windows" and "macos", or "all". By default, this computer's.
    seed
        The start value of the FMU's parameter.
    idf, weather, annual, energyplus
        The building and its calendar, as in `run`. Without `idf`, the FMU is one generic home or office.
    """
    out, targets, chosen = Path(out), choose_platforms(platforms), _scenario(scenario)
    if fmi not in (1, 2, 3):
        raise InputError(f"The FMI version must be 1, 2 or 3, got {fmi!r}.")
    if idf is None and (weather or annual):
        raise InputError("--weather and --annual set a building's calendar, so they need --idf.")
    chosen = chosen if model is None else chosen.with_only(model)
    with new_file(out, (".fmu",)) as scratch:
        if idf is None:
            (plan, outputs), record, messages = generic_plan(chosen), None, list[str]()
        else:
            (_, plan, record, messages), outputs = (
                _building_plan(idf, weather, chosen, seed, annual, energyplus),
                OF_A_BUILDING,
            )
        variables = list_variables(plan, seed, outputs, generic=idf is None)
        page = fmu_page(out.stem, chosen, plan.calendar, variables, messages, record)
        scratch.write_bytes(pack(out.stem, plan, variables, int(fmi), targets, page))
    return FmuResult(out.resolve(), None, variables, messages)


def attach_fmu(
    idf: ModelSource,
    *,
    out: str | Path,
    weather: str | Path | None = None,
    scenario: Scenario | str | Path = "as-modelled",
    seed: int = 0,
    annual: bool = False,
    platforms: str | Sequence[str] | None = None,
    energyplus: str | Path | None = None,
) -> FmuResult:
    """Write a copy of a model with an FMU of its occupants, which reacts to the rooms in any plain EnergyPlus.

    `out` is a new folder, which can be moved as a whole. The other arguments are as in `export_fmu`.
    """
    targets, chosen, name = choose_platforms(platforms), _scenario(scenario), Path(FMU_FILE).stem
    with new_folder(Path(out)) as folder:
        setting, plan, record, messages = _building_plan(idf, weather, chosen, seed, annual, energyplus)
        model, document = setting.prepared.model, setting.document
        check_attachable(document)
        wiring, variables = (
            wire(plan, document, setting.survey),
            list_variables(plan, seed, OF_A_BUILDING, generic=False),
        )
        if not wiring.actuations:
            raise InputError(" ".join([f"The scenario changes nothing in {model.path}.", *plan.messages]))
        variables, messages = connected(variables, plan, wiring), [*messages, WARM_UP_MESSAGE]
        wire_fmu(document, plan, wiring, variables)
        page = fmu_page(f"Occupants of {model.path.name}", chosen, plan.calendar, variables, messages, record)
        copy_files(setting.prepared.files, folder)
        (folder / FMU_FILE).write_bytes(pack(name, plan, variables, 1, targets, page, attached=True))
        (folder / model.path.name).write_bytes(model.with_document(document).as_saved())
        (folder / "report.html").write_text(page, encoding="utf-8")
    return FmuResult(Path(out).resolve() / FMU_FILE, Path(out).resolve() / model.path.name, variables, messages)

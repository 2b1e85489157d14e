"""The commands that write FMUs."""

from pathlib import Path
from typing import Annotated, Any

import typer

import occusim
from occusim.cli import console
from occusim.cli.console import Annual, AsJson, Epw, Idf, Install, Out, ScenarioName, Seed

Platforms = Annotated[
    str | None, typer.Option("--platform", metavar="A,B", help="linux, windows, macos or all; by default this one.")
]


def _write(function: Any, path: Path, as_json: bool, platforms: str | None, **options: Any) -> None:
    with console.progress_bar():
        result = function(path, platforms=console.names(platforms), **options)
    console.print_messages(result.messages)
    console.print_json(result.summary()) if as_json else print(f"Wrote {result.idf or result.fmu}")


def export(
    out: Annotated[Path, typer.Option(help="A new .fmu file.", show_default=False)],
    scenario: ScenarioName = "home",
    model: Annotated[str | None, typer.Option(help="One model's name or file, to export it alone.")] = None,
    fmi: Annotated[int, typer.Option(help="The FMI version: 1, 2 or 3.")] = 2,
    platforms: Platforms = None,
    seed: Seed = 0,
    idf: Annotated[Path | None, typer.Option(help="A building; without it, one generic home or office.")] = None,
    weather: Epw = None,
    annual: Annual = False,
    energyplus: Install = None,
    as_json: AsJson = False,
) -> None:
    """Write occupants as a standalone co-simulation FMU."""
    building = {"idf": idf, "weather": weather, "annual": annual, "energyplus": energyplus}
    _write(occusim.export_fmu, out, as_json, platforms, scenario=scenario, model=model, fmi=fmi, seed=seed, **building)


def attach(
    idf: Idf,
    out: Out,
    weather: Epw = None,
    scenario: ScenarioName = "as-modelled",
    seed: Seed = 0,
    annual: Annual = False,
    platforms: Platforms = None,
    energyplus: Install = None,
    as_json: AsJson = False,
) -> None:
    """Write a copy of a model with an FMU of its occupants, for plain EnergyPlus."""
    building = {"weather": weather, "annual": annual, "energyplus": energyplus}
    _write(occusim.attach_fmu, idf, as_json, platforms, out=out, scenario=scenario, seed=seed, **building)

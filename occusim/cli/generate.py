"""The commands that generate occupants without simulating a building."""

from pathlib import Path
from typing import Annotated, Any

import typer

import occusim
from occusim.cli import console
from occusim.cli.console import AsJson, Epw, Idf, Install, Out, ScenarioName, Seed


def schedules(
    idf: Idf,
    out: Out,
    weather: Epw = None,
    scenario: ScenarioName = "as-modelled",
    seed: Seed = 0,
    inline: Annotated[
        bool, typer.Option("--inline", help="Write the schedules into the model: no CSV, no EMS.")
    ] = False,
    annual: Annotated[bool, typer.Option("--annual", help="Also set the model to run one whole year.")] = False,
    energyplus: Install = None,
    as_json: AsJson = False,
) -> None:
    """Write stochastic schedules into a copy of a model."""
    options: dict[str, Any] = {"weather": weather, "scenario": scenario, "inline": inline, "annual": annual}
    with console.progress_bar():
        result = occusim.add_schedules(idf, out=out, seed=seed, energyplus=energyplus, **options)
    console.print_messages(result.messages)
    if as_json:
        return console.print_json(result.summary())
    console.print_table(result.comparison())
    print(f"Model: {result.idf}")


def households(
    count: Annotated[int, typer.Argument(help="How many.", show_default=False)],
    out: Annotated[Path, typer.Option(help="A new .parquet or .csv file.", show_default=False)],
    scenario: Annotated[str, typer.Option(help="home, or a TOML file whose first home is used.")] = "home",
    seed: Seed = 0,
    quantities: Annotated[str | None, typer.Option(metavar="A,B", help="The columns; by default all.")] = None,
    year: int = 2017,
    step_min: int = 10,
    floor_area_m2: Annotated[float | None, typer.Option(help="By default 185.8 (2,000 square feet).")] = None,
    weather: Epw = None,
    latitude: Annotated[float | None, typer.Option(help="For the daylight, if there is no weather file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Generate households as a table, with no model."""
    optional = {
        "quantities": console.names(quantities),
        "floor_area_m2": floor_area_m2,
        "weather": weather,
        "latitude": latitude,
    }
    given: dict[str, Any] = {name: value for name, value in optional.items() if value is not None}
    with console.progress_bar("Generating") as progress:
        path = occusim.Households(count, seed, scenario, year=year, step_min=step_min, **given).save(out, progress)
    console.print_json({"file": str(path), "households": count}) if as_json else print(f"Wrote {path}")

"""The commands for surrogates."""

from pathlib import Path
from typing import Annotated, Any

import typer

import occusim
from occusim.cli import console
from occusim.cli.console import AsJson, Decimal, Install, Missing, Out, Report, Scheduler, Sheet, Workers
from occusim.errors import InputError

ModelFile = Annotated[Path | None, typer.Option(help="A surrogate's file; by default the shipped one.")]


def predict(
    houses: Annotated[Path, typer.Argument(help="A table with a row for each house.", show_default=False)],
    weather: Annotated[Path | None, typer.Option(help="An EPW file.")] = None,
    model: ModelFile = None,
    out: Report = None,
    hourly: Annotated[bool, typer.Option("--hourly", help="Also write hourly.parquet.")] = False,
    scenario: Annotated[str | None, typer.Option(help="Give each house a household: home, or a TOML file.")] = None,
    seed: console.Seed = 0,
    missing: Missing = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    as_json: AsJson = False,
) -> None:
    """Predict each house's heating, without running EnergyPlus."""
    if hourly and out is None:
        raise InputError("Hourly values go to a file, so name a folder with --out.")
    reading: dict[str, Any] = {"missing": missing or (), "decimal": decimal, "sheet": sheet}
    found = occusim.predict_heating(
        houses, weather, model=model, hourly=hourly, scenario=scenario, seed=seed, out=out, **reading
    )
    console.print_messages(found.messages)
    if as_json:
        return console.print_json(found.summary())
    rows = found.rows()
    console.print_table(rows, text_columns=2)
    if len(found.heating_kwh) >= len(rows):
        print(f"These are the first of {len(found.heating_kwh):,} houses; --out and --json give them all.")


def validate(
    houses: Annotated[int, typer.Option(help="How many fresh EnergyPlus runs.", show_default=False)],
    out: Out,
    weather: Annotated[list[Path] | None, typer.Option(help="An EPW file; repeat for several.")] = None,
    seed: Annotated[int, typer.Option(help="Picks the houses.")] = 0,
    model: ModelFile = None,
    study: Annotated[Path | None, typer.Option(help="For a study's surrogate, that study's folder.")] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    energyplus: Install = None,
    as_json: AsJson = False,
) -> None:
    """Judge a surrogate on fresh EnergyPlus runs, by Guideline 14."""
    from occusim.report.surrogate import check_rows

    options: dict[str, Any] = {"workers": workers, "scheduler": scheduler, "energyplus": energyplus}
    with console.progress_bar() as progress:
        result = occusim.validate_surrogate(
            houses, weather=weather or (), seed=seed, out=out, model=model, study=study, progress=progress, **options
        )
    console.print_messages(result.messages)
    if as_json:
        console.print_json(result.summary())
    else:
        console.print_table(check_rows(result))
        print(f"Report: {out / 'report.html'}")
    raise typer.Exit(0 if result.passed else 1)


def _show_scores(out: Path, scores: dict[Any, Any], as_json: bool) -> None:
    from occusim.report.surrogate import score_rows

    if as_json:
        return console.print_json({"model": str(out / "model.json"), "scores": scores})
    console.print_table(score_rows(scores))
    print(f"Model: {out / 'model.json'}")


def train(
    study: Annotated[Path, typer.Argument(help="A study's folder.", show_default=False)],
    out: Out,
    seed: int = 0,
    as_json: AsJson = False,
) -> None:
    """Fit a surrogate of your own model to a study of it."""
    _show_scores(out, {"network": occusim.train_surrogate(study, out=out, seed=seed).scores}, as_json)


def _whole_numbers(option: str) -> list[int]:
    try:
        spans = [[int(end) for end in item.split("..")] for item in option.split(",")]
    except ValueError:
        raise InputError(f"Write whole numbers such as 1,2,5 or 1..10, not {option!r}.") from None
    return [number for span in spans for number in range(span[0], min(span[-1], span[0] + 1000) + 1)]


def fit(
    data: Annotated[Path, typer.Argument(help="A table with a row for each building.", show_default=False)],
    target: Annotated[str, typer.Option(help="The column to predict.", show_default=False)],
    out: Out,
    features: Annotated[str | None, typer.Option(metavar="A,B", help="The columns to choose inputs from.")] = None,
    preset: Annotated[bool, typer.Option("--preset", help="The paper's 5 x 22 network and 11 inputs.")] = False,
    layers: Annotated[str, typer.Option(help="The depths to try.")] = "1..5",
    neurons: Annotated[str, typer.Option(help="The widths to try.")] = "10,16,22,28",
    repeats: Annotated[int, typer.Option(help="Fits of each network.")] = 3,
    seed: int = 0,
    missing: Missing = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    as_json: AsJson = False,
) -> None:
    """Fit a network to a table of buildings, by the old-houses paper's pipeline."""
    options: dict[str, Any] = {"layers": _whole_numbers(layers), "neurons": _whole_numbers(neurons), "repeats": repeats}
    options |= {"missing": missing or (), "decimal": decimal, "sheet": sheet, "features": console.names(features)}
    with console.progress_bar("Training") as progress:
        found = occusim.fit_building_table(
            data, target, out=out, preset=preset, seed=seed, progress=progress, **options
        )
    console.print_messages(found.messages)
    _show_scores(out, found.scores.to_dict("index"), as_json)


def build(
    out: Annotated[Path, typer.Option(help="A folder for the runs and the model. It resumes.", show_default=False)],
    houses: Annotated[int | None, typer.Option(help="How many EnergyPlus runs; by default as shipped.")] = None,
    seed: int = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Rebuild the shipped surrogate of the parametric house."""
    with console.progress_bar() as progress, console.resumable():
        occusim.build_surrogate(out, houses=houses, seed=seed, workers=workers, scheduler=scheduler, progress=progress)
    console.print_json({"model": str(out / "model.json")}) if as_json else print(f"Model: {out / 'model.json'}")

"""The commands that run or look at a building."""

import itertools
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

import occusim
from occusim.cli import console
from occusim.cli.console import Annual, AsJson, Idf, Install, OpenLoop, Out, ScenarioName, Seed


def _run(as_json: bool, *inputs: Path, **options: Any) -> None:
    with console.progress_bar() as progress:
        result = occusim.run(*inputs, progress=progress, **options)
    show_run(result, as_json)


def show_run(result: "occusim.RunResult", as_json: bool) -> None:
    console.print_messages(result.messages)
    if as_json:
        return console.print_json(result.summary())
    from occusim.report.tables import comparison

    console.print_table(comparison(result.baseline, result.occupants))
    print(f"Report: {result.summary()['report']}")


def run(
    idf: Idf,
    weather: Annotated[Path, typer.Option(help="An EPW file.", show_default=False)],
    out: Out,
    scenario: ScenarioName = "as-modelled",
    seed: Seed = 0,
    annual: Annual = False,
    open_loop: OpenLoop = False,
    energyplus: Install = None,
    as_json: AsJson = False,
) -> None:
    """Run a model as it is and with occupants, and compare."""
    _run(
        as_json,
        idf,
        weather,
        out=out,
        scenario=scenario,
        seed=seed,
        annual=annual,
        open_loop=open_loop,
        energyplus=energyplus,
    )


def demo(
    out: Annotated[Path | None, typer.Option(help="A new folder for the results.")] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Run the family house in Chicago with a household."""
    names = (Path("occusim-demo" if n == 1 else f"occusim-demo-{n}") for n in itertools.count(1))
    out = out or next(name for name in names if not name.exists())
    _run(as_json, occusim.template_path("family-house"), occusim.bundled_weather(), out=out, scenario="home", seed=seed)


def inspect(
    idf: Idf,
    weather: Annotated[Path | None, typer.Option(help="An EPW file, if the run period needs its own.")] = None,
    energyplus: Install = None,
    as_json: AsJson = False,
) -> None:
    """List what occupants can drive in each zone, and why not otherwise."""
    zones = occusim.inspect(idf, weather=weather, energyplus=energyplus)
    if as_json:
        return console.print_json({"zones": [asdict(zone) for zone in zones]})
    rows = [["Zone", "Looks like", "Can drive", "Cannot drive", "People", "Copies"]]
    for zone in zones:
        uses = [f"home {zone.home}"] * bool(zone.home) + ["office"] * zone.office
        by_reason: dict[str, list[str]] = {}
        for control, reason in zone.cannot_drive.items():
            by_reason.setdefault(reason, []).append(control)
        reasons = [f"{', '.join(controls)}: {reason}" for reason, controls in by_reason.items()]
        why_not = "\n".join(reasons) if zone.can_drive else f"anything: {zone.cannot_drive['people']}"
        rows.append(
            [zone.name, ", ".join(uses), ", ".join(zone.can_drive), why_not, f"{zone.people:.1f}", str(zone.multiplier)]
        )
    console.print_table(rows, text_columns=4)


def template(
    name: Annotated[
        str, typer.Argument(help="family-house, korean-house, or part of a bundled file's name.", show_default=False)
    ],
    out: Annotated[Path, typer.Option(help="The new IDF or EPW file.", show_default=False)],
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A parameter of korean-house.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write one of our buildings, or a reference building or weather file of the engine's."""
    path = occusim.write_template(name, out, **console.pairs(settings))
    console.print_json({"file": str(path)}) if as_json else print(f"Wrote {path}")

"""The command that mines appliance rules."""

from pathlib import Path
from typing import Annotated, Any

import typer

import occusim
from occusim.cli import console
from occusim.cli.console import AsJson, DayFirst, Decimal, Missing, Out, Sheet, Timezone, Units


def mine(
    data: Annotated[Path, typer.Argument(help="A wide table of meters and conditions.", show_default=False)],
    time: Annotated[str, typer.Option(help="The column of times.", show_default=False)],
    out: Out,
    resample: Annotated[str | None, typer.Option(help="The step to mine at: 1h (the default) or 1D.")] = None,
    min_support: Annotated[float | None, typer.Option(help="By default 0.5 for days, and 0.005 for hours.")] = None,
    min_confidence: Annotated[float | None, typer.Option(help="By default 0.8 for days, and 0.1 for hours.")] = None,
    min_lift: float = 1.0,
    max_items: Annotated[int, typer.Option(help="The most items in a rule.")] = 3,
    alpha: Annotated[float, typer.Option(help="The accepted chance of any false rule; 1 keeps every rule.")] = 0.05,
    split: Annotated[str | None, typer.Option(help="Where LOW ends: midpoint, median or mean.")] = None,
    season: Annotated[str | None, typer.Option(help="A northern season, or months such as 6,7,8.")] = None,
    start: Annotated[str | None, typer.Option(metavar="DATE", help="The first day.")] = None,
    end: Annotated[str | None, typer.Option(metavar="DATE", help="The day after the last.")] = None,
    columns: Annotated[str | None, typer.Option(metavar="A,B", help="The columns to mine; by default all.")] = None,
    conditions: Annotated[str | None, typer.Option(metavar="A,B", help="Columns that are no appliances.")] = None,
    unit: Units = None,
    missing: Missing = None,
    day_first: DayFirst = None,
    decimal: Decimal = None,
    timezone: Timezone = None,
    sheet: Sheet = None,
    as_json: AsJson = False,
) -> None:
    """Find which appliances and conditions go together, and fit an appliance model."""
    options: dict[str, Any] = {name: value for name, value in locals().items() if name not in ("unit", "as_json")}
    options |= {
        "columns": console.names(columns),
        "conditions": console.names(conditions) or (),
        "missing": missing or (),
    }
    found = occusim.mine(units=console.pairs(unit), **options)
    console.print_messages(found.messages)
    if as_json:
        return console.print_json(found.summary() | {"model": found.model and str(out / "model.json")})
    from occusim.report.mining import rule_rows

    if len(found.rules):
        console.print_table(rule_rows(found.rules, 15), text_columns=2)
    print(f"Report: {out / 'report.html'}")

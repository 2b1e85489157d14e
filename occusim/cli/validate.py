"""The command that compares two series."""

from pathlib import Path
from typing import Annotated, Any

import typer

import occusim
from occusim.cli import console
from occusim.cli.console import AsJson, DayFirst, Decimal, Missing, Report, Sheet

Column = Annotated[str | None, typer.Option(help="Which series, if the file has several.")]
Unit = Annotated[str | None, typer.Option(help="Its unit, if the header has none.")]
Stamps = Annotated[str, typer.Option(help="Whether a time is the start or the end of its interval.")]


def validate(
    reference: Annotated[Path, typer.Argument(help="Meter readings, bills or EnergyPlus output.", show_default=False)],
    predicted: Annotated[Path, typer.Argument(help="The series to judge.", show_default=False)],
    out: Report = None,
    p: Annotated[int, typer.Option("--p", help="The number of fitted parameters.")] = 1,
    reference_column: Column = None,
    predicted_column: Column = None,
    reference_unit: Unit = None,
    predicted_unit: Unit = None,
    reference_stamps: Stamps = "auto",
    predicted_stamps: Stamps = "auto",
    timezone: Annotated[str | None, typer.Option(help="The site's, for times in UTC or on the clock.")] = None,
    typical_year: Annotated[bool, typer.Option("--typical-year", help="Match by date, whatever the year.")] = False,
    missing: Missing = None,
    day_first: DayFirst = None,
    decimal: Decimal = None,
    reference_sheet: Sheet = None,
    predicted_sheet: Sheet = None,
    as_json: AsJson = False,
) -> None:
    """Judge one series against another by ASHRAE Guideline 14."""
    options: dict[str, Any] = {name: value for name, value in locals().items() if name != "as_json"}
    options["missing"] = missing or ()
    result = occusim.validate(**options)
    console.print_messages(result.messages)
    if as_json:
        console.print_json(result.summary())
    else:
        from occusim.report.validation import metric_rows
        from occusim.validation.metrics import FORMULAS

        console.print_table(metric_rows(result.metrics), text_columns=2)
        print(FORMULAS)
    raise typer.Exit(0 if result.passed else 1)

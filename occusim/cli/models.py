"""The commands about models."""

from pathlib import Path
from typing import Annotated

import typer

import occusim
from occusim.cli import console
from occusim.cli.console import AsJson, Out


def models(
    out: Annotated[Path | None, typer.Option(help="A new folder for a report with their curves.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the published models, and plot their curves."""
    listings = occusim.library()
    if out:
        from occusim.files import new_folder
        from occusim.report.library import write_library_report

        with new_folder(out) as folder:
            write_library_report(folder / "report.html")
        console.print_messages([f"Report: {out / 'report.html'}"])
    if as_json:
        entries = [
            {k: v for k, v in vars(item).items() if k != "provenance"} | dict(item.provenance) for item in listings
        ]
        return console.print_json({"models": entries})
    rows = [
        [
            item.name,
            item.subject,
            ", ".join(item.kinds),
            f"{item.step_min:g} min" if item.step_min else "",
            f"Refused: {item.unsafe_because}" if item.unsafe_because else item.provenance.population,
        ]
        for item in listings
    ]
    console.print_table([["Name", "Subject", "Kind", "Step", "Observed"], *rows], text_columns=5)


def presence(
    data: Annotated[list[Path], typer.Argument(help="One or more logs of the same room.", show_default=False)],
    time: Annotated[str, typer.Option(help="The column of times.", show_default=False)],
    count: Annotated[str, typer.Option(help="The column of head counts, or of 0 and 1.", show_default=False)],
    out: Out,
    day: Annotated[str | None, typer.Option(help="A separate column of dates, or of labels for days.")] = None,
    weekday: Annotated[str | None, typer.Option(help="With labels: the column of weekdays (0 is Monday).")] = None,
    step_min: int = 10,
    on_change: Annotated[bool, typer.Option("--on-change", help="The log has rows only for changes.")] = False,
    holiday: Annotated[list[str] | None, typer.Option(metavar="DATE", help="A day off during the week.")] = None,
    missing: Annotated[list[str] | None, typer.Option(metavar="CODE", help="A code for no value.")] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="For dates like 01/02/2024.")
    ] = None,
    decimal: Annotated[str | None, typer.Option(help="The decimal mark, if the file leaves it unclear.")] = None,
    timezone: Annotated[str | None, typer.Option(help="The room's clock, for Unix or UTC times.")] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook.")] = None,
    as_json: AsJson = False,
) -> None:
    """Fit a presence model to a sensor or head-count log."""
    from occusim.report.presence import score_rows

    fit = occusim.train_presence(
        data,
        time=time,
        count=count,
        out=out,
        step_min=step_min,
        on_change=on_change,
        holidays=holiday or (),
        day=day,
        weekday=weekday,
        missing=missing or (),
        day_first=day_first,
        decimal=decimal,
        timezone=timezone,
        sheet=sheet,
    )
    console.print_messages(fit.messages)
    if as_json:
        scores = {"best": fit.scores["Fitted model"].to_dict(), "baseline": fit.scores["Independent draws"].to_dict()}
        return console.print_json({"model": str(out / "model.json"), "scores": scores})
    console.print_table(score_rows(fit))
    print(f"Model: {out / 'model.json'}")

"""The commands about models."""

from pathlib import Path
from typing import Annotated

import typer

import occusim
from occusim.cli import console
from occusim.cli.console import AsJson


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

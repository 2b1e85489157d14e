"""The commands that collect votes and thermal images, and learn from them."""

import logging
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

import occusim
from occusim.cli import console
from occusim.cli.console import AsJson, DayFirst, Decimal, Missing, Out, Sheet, Timezone, Units
from occusim.errors import InputError
from occusim.files import new_file


def train(
    data: Annotated[Path, typer.Argument(help="A table of votes.", show_default=False)],
    vote: Annotated[str, typer.Option(help="The column of votes.", show_default=False)],
    person: Annotated[str, typer.Option(help="The column that says who voted.", show_default=False)],
    out: Out,
    time: Annotated[str | None, typer.Option(help="The column of times.")] = None,
    features: Annotated[
        str | None, typer.Option(metavar="A,B", help="Columns, INPUT=COLUMN, base, A, B or all.")
    ] = None,
    log: Annotated[list[Path] | None, typer.Option(help="A logger's table, joined to the votes by time.")] = None,
    within_min: Annotated[float, typer.Option(help="How far from a vote a logged value may lie.")] = 10,
    scale: Annotated[str | None, typer.Option(help="preference, slider, sensation or cozie, if unclear.")] = None,
    methods: Annotated[str | None, typer.Option(metavar="A,B", help="By default all; see the manual.")] = None,
    split: Annotated[str, typer.Option(help="Which votes are the test: later or random.")] = "later",
    unit: Units = None,
    missing: Missing = None,
    day_first: DayFirst = None,
    decimal: Decimal = None,
    timezone: Timezone = None,
    sheet: Sheet = None,
    seed: int = 0,
    as_json: AsJson = False,
) -> None:
    """Train a comfort model for each person, from their votes."""
    from occusim.report.comfort import score_rows

    options: dict[str, Any] = {"scale": scale, "split": split, "within_min": within_min, "seed": seed, "time": time}
    options |= {
        "missing": missing or (),
        "day_first": day_first,
        "decimal": decimal,
        "timezone": timezone,
        "sheet": sheet,
    }
    options |= {"features": console.names(features), "methods": console.names(methods), "units": console.pairs(unit)}
    with console.progress_bar("Training") as progress:
        fit = occusim.train_comfort(
            data, vote=vote, person=person, out=out, logs=log or (), progress=progress, **options
        )
    console.print_messages([*fit.messages, f"Scored on {fit.split}."])
    if as_json:
        scores = fit.scores.astype(object).where(fit.scores.notna(), None).to_dict("index")
        scores |= {"best": scores[fit.chosen], "baseline": scores["vote shares"]}
        return console.print_json(
            {"model": str(out / "model.json"), "scores": scores, "chosen": fit.chosen, "messages": fit.messages}
        )
    console.print_table(score_rows(fit), text_columns=2)
    print(f"Model: {out / 'model.json'}")


def _region(option: str) -> tuple[int, int, int, int]:
    if not (match := re.fullmatch(r"(\d+)-(\d+),(\d+)-(\d+)", option.replace(" ", ""))):
        raise InputError(f"Write a region as its columns and then its rows, such as 120-180,40-110; not {option!r}.")
    return int(match[1]), int(match[2]), int(match[3]), int(match[4])


def _save_csv(table: Any, out: Path, as_json: bool) -> None:
    from occusim.report.tables import write_csv

    with new_file(out, (".csv",)) as path:
        write_csv(table, path)
    console.print_json({"table": str(out), "rows": len(table)}) if as_json else print(
        f"Wrote {len(table):,} rows to {out}"
    )


def sense(
    images: Annotated[list[Path], typer.Argument(help="Radiometric TIFFs, temperature tables, or folders of them.")],
    out: Annotated[Path, typer.Option(help="A new CSV file, for train comfort --log.", show_default=False)],
    skin: Annotated[
        str | None, typer.Option(metavar="X1-X2,Y1-Y2", help="The face, in pixels from the top left.")
    ] = None,
    clothing: Annotated[str | None, typer.Option(metavar="X1-X2,Y1-Y2", help="The clothing.")] = None,
    person: Annotated[str | None, typer.Option(help="Whose votes these images belong to.")] = None,
    scale: Annotated[float | None, typer.Option(help="Degrees for each count.")] = None,
    offset: Annotated[float, typer.Option(help="Added after scaling, to give °C.")] = 0,
    decimal: Decimal = None,
    as_json: AsJson = False,
) -> None:
    """Take mean skin and clothing temperatures from thermal images."""
    regions = {f"temp_{name}": _region(option) for name, option in (("skin", skin), ("clothing", clothing)) if option}
    kinds = (".tif", ".tiff", ".csv", ".txt", ".xlsx")
    files = [
        f
        for path in images
        for f in (sorted(path.iterdir()) if path.is_dir() else [path])
        if f == path or f.suffix.lower() in kinds
    ]
    table = occusim.read_thermal_images(files, regions, scale=scale, offset=offset, decimal=decimal)
    _save_csv(table.assign(person=person) if person else table, out, as_json)


def survey(
    file: Annotated[Path, typer.Argument(help="The survey's SQLite file.", show_default=False)],
    add: Annotated[
        list[str] | None, typer.Option(metavar="NAME=ROOM", help="A participant; repeat for several.")
    ] = None,
    people: Annotated[
        Path | None, typer.Option(help="A table of participants, with the columns name and room.")
    ] = None,
    export: Annotated[
        Path | None, typer.Option(help="Write the votes to this new CSV file instead of serving.")
    ] = None,
    host: Annotated[str, typer.Option(help="This computer's address on the network, to let phones in.")] = "127.0.0.1",
    port: int = 8000,
    as_json: AsJson = False,
) -> None:
    """Collect thermal votes on a web page, with a private link for each participant."""
    from occusim.survey.server import make_server
    from occusim.tables import Table

    joining: list[Any] = list(console.pairs(add).items())
    if people:
        table = Table.read(people)
        joining += zip(table.labels("name"), table.labels("room"), strict=True)
    votes = occusim.Survey(file, create=bool(joining))
    for name, room in joining:
        votes.add(name or "", room or "")
    if export:
        return _save_csv(votes.table(), export, as_json)
    server = make_server(votes, host, port)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    address = f"http://{f'[{host}]' if ':' in host else host}:{getattr(server, 'effective_port', port)}"
    links = {person.name: f"{address}/{person.token}" for person in votes.participants()}
    with suppress(console.Stopped):
        if as_json:
            console.print_json({"links": links})
        else:
            print("\n".join(f"{link}  {name}" for name, link in links.items()))
        sys.stdout.flush()
        console.print_messages(["Give each person their own link. Press Ctrl-C to stop; all votes are kept."])
        server.run()

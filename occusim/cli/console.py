"""What commands print. Results go to standard output; progress and messages to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from occusim.errors import InputError

Idf = Annotated[Path, typer.Argument(help="The model: an IDF or epJSON file.", show_default=False)]
Out = Annotated[Path, typer.Option(help="A new folder for the results.", show_default=False)]
Seed = Annotated[int, typer.Option(help="Picks the occupants. The same seed gives the same result.")]
ScenarioName = Annotated[str, typer.Option(help="as-modelled, home, office, or a TOML file.")]
Install = Annotated[Path | None, typer.Option(metavar="DIR", help="The folder of your own EnergyPlus.")]
Epw = Annotated[Path | None, typer.Option(help="An EPW file, for its daylight and calendar.")]
Annual = Annotated[bool, typer.Option("--annual", help="Run a whole year, whatever the run periods.")]
OpenLoop = Annotated[bool, typer.Option("--open-loop", help="Leave out what reacts to the rooms.")]
Workers = Annotated[int | None, typer.Option(help="Local processes; by default one for each core.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")]
Missing = Annotated[list[str] | None, typer.Option(metavar="CODE", help="A code for no value.")]
DayFirst = Annotated[bool | None, typer.Option("--day-first/--month-first", help="For dates like 01/02/2024.")]
Decimal = Annotated[str | None, typer.Option(help="The decimal mark, if the file leaves it unclear.")]
Timezone = Annotated[str | None, typer.Option(help="The room's clock, for Unix or UTC times.")]
Sheet = Annotated[str | None, typer.Option(help="The sheet of a workbook.")]
Units = Annotated[list[str] | None, typer.Option(metavar="COLUMN=UNIT", help="Such as Tin=F.")]
Report = Annotated[Path | None, typer.Option(help="A new folder for the report and tables.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of a table.")]


def names(option: str | None) -> list[str] | None:
    """The items of an option such as "a,b"."""
    return [name.strip() for name in option.split(",") if name.strip()] if option else None


def pairs(options: list[str] | None) -> dict[str, str]:
    """The items of a repeated option such as "name=value"."""
    for option in options or ():
        if "=" not in option:
            raise InputError(f"{option!r} lacks its second half: write it as NAME=VALUE.")
    return dict(option.rpartition("=")[::2] for option in options or ())


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=1))


def print_messages(messages: Iterable[str]) -> None:
    for message in messages:
        print(message, file=sys.stderr)


def print_table(rows: Sequence[Sequence[str]], text_columns: int = 1) -> None:
    """Print rows under a header. Cells are plain text, never markup."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for index, heading in enumerate(rows[0]):
        table.add_column(Text(heading), justify="left" if index < text_columns else "right", overflow="fold")
    for row in rows[1:]:
        table.add_row(*map(Text, row))
    Console(width=None if sys.stdout.isatty() else 160).print(table)


@contextmanager
def progress_bar(doing: str = "Simulating") -> Iterator[Callable[[float], None]]:
    """A callback that takes the share done."""
    from rich.console import Console
    from rich.progress import Progress

    shown = sys.stderr.isatty()
    with Progress(console=Console(stderr=True), transient=True, disable=not shown, speed_estimate_period=600) as bar:
        task = bar.add_task("Starting (the very first run also compiles)", total=None)
        yield lambda share: bar.update(task, completed=share, total=1, description=doing)


class Stopped(BaseException):
    """Unwinds the stack like KeyboardInterrupt, which typer would swallow without a word."""

    consequence = "No output was written."


@contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except Stopped as stopped:
        stopped.consequence = "The finished runs are kept: run the same command to resume."
        raise

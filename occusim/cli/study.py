"""The commands for studies."""

from pathlib import Path
from typing import Annotated, Any

import typer

import occusim
from occusim.cli import console
from occusim.cli.console import Annual, AsJson, Install, OpenLoop, Out, Scheduler, Workers
from occusim.cli.simulate import show_run
from occusim.errors import InputError


def _value(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text.strip()


def _parameter(option: str) -> tuple[str, Any]:
    name, equals, values = option.rpartition("=")
    if not equals:
        raise InputError(f"--vary {option}: write NAME=LOW..HIGH to sample a range, or NAME=A,B,C for a grid.")
    low, dots, high = values.partition("..")
    return name, {"low": _value(low), "high": _value(high)} if dots else [_value(item) for item in values.split(",")]


def _parameters(options: list[str]) -> dict[str, Any]:
    if len(parameters := dict(map(_parameter, options))) < len(options):
        raise InputError("--vary names a parameter twice. Give all its values at once, as in wall_u=0.3,1.5.")
    return parameters


def study(
    model: Annotated[
        str, typer.Argument(help="An IDF, korean-house, family-house, or a study's TOML file.", show_default=False)
    ],
    out: Annotated[Path, typer.Option(help="The study's folder. The same command resumes it.", show_default=False)],
    weather: Annotated[list[Path] | None, typer.Option(help="An EPW file; repeat for several.")] = None,
    runs: Annotated[int | None, typer.Option(help="Sets of occupants for each case.")] = None,
    scenario: Annotated[list[str] | None, typer.Option(help="As in run; repeat for several.")] = None,
    variant: Annotated[list[Path] | None, typer.Option(help="Another IDF to compare with the first.")] = None,
    vary: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUES", help="LOW..HIGH to sample, or A,B,C for a grid.")
    ] = None,
    sampling: Annotated[str | None, typer.Option(help="sobol (the default) or lhs.")] = None,
    precision_pct: Annotated[float | None, typer.Option(help="Stop once mean heating is known this well.")] = None,
    seed: Annotated[int | None, typer.Option(help="Picks the households.")] = None,
    annual: Annual = False,
    open_loop: OpenLoop = False,
    hourly: Annotated[bool, typer.Option("--hourly", help="Also keep hourly results.")] = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    timeout_min: Annotated[float, typer.Option(help="Stop a run that makes no progress for this long.")] = 30,
    energyplus: Install = None,
    as_json: AsJson = False,
) -> None:
    """Run many households through a model and its variants."""
    options: dict[str, Any] = {
        "weather": weather,
        "runs": runs,
        "scenarios": scenario and [Path(name) for name in scenario],
        "variants": variant,
        "parameters": vary and _parameters(vary),
        "sampling": sampling,
        "precision_pct": precision_pct,
        "seed": seed,
        "annual": annual or None,
        "open_loop": open_loop or None,
        "hourly": hourly or None,
    }
    given = {name: value for name, value in options.items() if value is not None}
    from_file = model.casefold().endswith(".toml")
    if not from_file and (missing := [f"--{name}" for name in ("weather", "runs") if name not in given]):
        raise InputError(f"A study needs {' and '.join(missing)}.")
    design = occusim.Study.load(model, **given) if from_file else occusim.Study(model=model, **given)
    with console.progress_bar() as progress, console.resumable():
        result = occusim.run_study(
            design,
            out,
            workers=workers,
            scheduler=scheduler,
            timeout_min=timeout_min,
            energyplus=energyplus,
            progress=progress,
        )
    console.print_messages(result.messages)
    if as_json:
        console.print_json(result.summary())
    else:
        from occusim.report.study import heating_rows, sampling_notes, saving_rows

        for rows in (heating_rows(result), saving_rows(result)):
            if len(rows) > 1:
                console.print_table(rows)
        print(*sampling_notes(result), f"Report: {out / 'report.html'}", sep="\n")
    raise typer.Exit(1 if result.failed else 0)


def replay(
    folder: Annotated[Path, typer.Argument(help="A study's folder.", show_default=False)],
    run: Annotated[str, typer.Argument(help="A run's id, such as c1-h17.", show_default=False)],
    out: Out,
    allow_fmus: Annotated[bool, typer.Option("--allow-fmus", help="Run the FMUs stored in the study.")] = False,
    energyplus: Install = None,
    as_json: AsJson = False,
) -> None:
    """Simulate one run of a study again, with its full report and files."""
    with console.progress_bar() as progress:
        result = occusim.replay_run(
            folder, run, out=out, allow_fmus=allow_fmus, energyplus=energyplus, progress=progress
        )
    show_run(result, as_json)

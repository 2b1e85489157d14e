"""The commands that fit models to the user's data."""

from pathlib import Path
from typing import Annotated, Any

import typer

import occusim
from occusim.cli import console
from occusim.cli.console import AsJson, DayFirst, Decimal, Missing, Out, Sheet, Timezone, Units


def behaviour(
    data: Annotated[Path, typer.Argument(help="A survey or a sensor log.", show_default=False)],
    target: Annotated[str, typer.Option(help="The column that is 1 for on or open.", show_default=False)],
    out: Out,
    time: Annotated[str | None, typer.Option(help="The column of times.")] = None,
    group: Annotated[str | None, typer.Option(help="The column of buildings or people.")] = None,
    features: Annotated[
        str | None, typer.Option(metavar="A,B", help="Columns, inputs or INPUT=COLUMN; or all.")
    ] = None,
    device: Annotated[str | None, typer.Option(help="heater, windows, fan, blinds, door, cooling or lights.")] = None,
    kind: Annotated[str, typer.Option(help="auto, state or switching.")] = "auto",
    methods: Annotated[str | None, typer.Option(metavar="A,B", help="Of logistic, svm, dnn, forest, xgboost.")] = None,
    select: Annotated[str, typer.Option(help="Feature selection: none, forward or backward.")] = "none",
    split: Annotated[str, typer.Option(help="What is held out: auto, group, time or random.")] = "auto",
    constrain: Annotated[bool, typer.Option(help="Keep the response from going the wrong way.")] = True,
    paper: Annotated[bool, typer.Option("--paper", help="All columns, tuned on the folds that score it.")] = False,
    dwell_min: Annotated[float, typer.Option(help="How often people reconsider, in a state model.")] = 60,
    on_value: Annotated[str | None, typer.Option(help="The target's value for on or open, if not 1.")] = None,
    unit: Units = None,
    missing: Missing = None,
    day_first: DayFirst = None,
    decimal: Decimal = None,
    timezone: Timezone = None,
    sheet: Sheet = None,
    seed: int = 0,
    as_json: AsJson = False,
) -> None:
    """Train a model of how people operate a heater, window or other device."""
    from occusim.report.behaviour import score_rows

    choices: dict[str, Any] = {"kind": kind, "select": select, "split": split}
    with console.progress_bar("Training") as progress:
        fit = occusim.train_behaviour(
            data,
            target,
            out=out,
            time=time,
            group=group,
            features=console.names(features),
            device=device,
            methods=console.names(methods),
            constrain=constrain,
            paper=paper,
            dwell_min=dwell_min,
            on_value=on_value,
            units=console.pairs(unit),
            missing=missing or (),
            day_first=day_first,
            decimal=decimal,
            timezone=timezone,
            sheet=sheet,
            seed=seed,
            progress=progress,
            **choices,
        )
    console.print_messages([*fit.messages, f"Scored on {fit.split}."])
    if as_json:
        found = {"scores": fit.scores.to_dict("index"), "chosen": fit.chosen, "inputs": fit.model.input_names}
        return console.print_json(
            {"model": str(out / "model.json"), **found, "split": fit.split, "messages": fit.messages}
        )
    console.print_table(score_rows(fit))
    print(f"Model: {out / 'model.json'}")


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
    missing: Missing = None,
    day_first: DayFirst = None,
    decimal: Decimal = None,
    timezone: Timezone = None,
    sheet: Sheet = None,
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

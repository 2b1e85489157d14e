"""The `occusim` program: its commands, and how errors become an exit status."""

import gc
import signal
import sys
from typing import Annotated

import typer

from occusim.cli import comfort, fmu, generate, mine, models, simulate, study, surrogate, train, validate
from occusim.cli.console import Stopped
from occusim.errors import OccusimError

app = typer.Typer(
    help="Stochastic, reactive occupants for EnergyPlus.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    simulate.demo,
    simulate.run,
    study.study,
    study.replay,
    generate.schedules,
    generate.households,
    validate.validate,
    mine.mine,
    comfort.survey,
    comfort.sense,
    simulate.inspect,
    simulate.template,
    models.models,
):
    app.command()(command)
training = typer.Typer(help="Fit a model to your own data.", no_args_is_help=True, rich_markup_mode=None)
training.command()(train.behaviour)
training.command()(train.presence)
training.command("comfort")(comfort.train)
app.add_typer(training, name="train")
fmus = typer.Typer(help="Export occupants as FMUs.", no_args_is_help=True, rich_markup_mode=None)
fmus.command()(fmu.export)
fmus.command()(fmu.attach)
app.add_typer(fmus, name="fmu")
surrogates = typer.Typer(help="Predict heating without EnergyPlus.", no_args_is_help=True, rich_markup_mode=None)
for action in (surrogate.predict, surrogate.train, surrogate.validate, surrogate.fit, surrogate.build):
    surrogates.command()(action)
app.add_typer(surrogates, name="surrogate")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"occusim {version('occusim')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")] = False,
) -> None:
    pass


def _stop(number: int, _frame: object) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # A second Ctrl-C must not interrupt the clean-up.
    raise Stopped(number)


def main() -> None:
    gc.set_threshold(1_000_000)  # Imports and parsing make many lasting objects, and hardly any garbage.
    signal.signal(signal.SIGINT, _stop)
    signal.signal(signal.SIGTERM, _stop)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="occusim")
    except Stopped as stopped:
        print(f"Interrupted. {stopped.consequence}", file=sys.stderr)
        sys.exit(128 + stopped.args[0])
    except OccusimError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:
        print(f"Error: {error}. Check the free space and your access to that folder.", file=sys.stderr)
        sys.exit(1)
    finally:
        gc.freeze()  # Spares the interpreter a last collection on its way out.

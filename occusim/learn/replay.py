"""Run a switching model through the measured conditions, with its own device state."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from occusim.kernel.inputs import GLOSSARY, readings_for
from occusim.kernel.layout import NEVER, Closing, Presence, Signal
from occusim.learn.columns import EXOGENOUS
from occusim.learn.observations import Observations
from occusim.models.model import Model
from occusim.occupants.building import Zone
from occusim.occupants.calendar import Calendar
from occusim.occupants.devices import Fitting, add_room
from occusim.occupants.plan import PlanWriter

SEEDS = 200
_MOST_STEPS = 120_000


@dataclass(frozen=True)
class Replay:
    """The observed value, and the 5th, 50th and 95th percentiles over seeds: in all, and by month."""

    totals: pd.DataFrame
    monthly_share: pd.DataFrame


def _measures(state: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The share of time on, and the switch-ons that a log at this step would show."""
    starts = (state[:, 1:] > 0) & (state[:, :-1] == 0) & known[1:] & known[:-1]
    return state[:, known].mean(axis=1), starts.sum(axis=1)


def replay(model: Model, observed: Observations) -> Replay | None:
    """For the longest log, or None if it lacks a reading or its step does not divide an hour."""
    assert observed.step_min
    log = observed.table[observed.table["group"] == observed.table["group"].mode()[0]].dropna(subset="clock")
    readings = {
        "temp_outdoor",
        *(reading for name in model.input_names if name in GLOSSARY for reading in readings_for(name)),
    }
    log = (
        log
        if "temp_outdoor" in log or any("temp_outdoor" in readings_for(n) for n in model.input_names if n in GLOSSARY)
        else log.assign(temp_outdoor=0.0)
    )
    if "temp_operative" in log and not {"temp_air", "temp_radiant"} & {*log.columns}:
        log = log.assign(temp_air=log["temp_operative"], temp_radiant=log["temp_operative"])
    if model.unsupplied or not readings <= {*log.columns} or observed.step_min < 1 or 60 % observed.step_min:
        return None
    first, per_hour = log["clock"].min().normalize(), int(60 // observed.step_min)
    days = min((log["clock"].max() - first).days + 1, _MOST_STEPS // (24 * per_hour))
    calendar = Calendar.regular(str(first.date()), days, per_hour)
    steps = ((log["clock"] - first).dt.total_seconds() / 60 / observed.step_min + 0.25).astype(int)
    regular = log[["state", "present", *readings]].astype(float).groupby(steps).first().reindex(range(calendar.steps))

    writer = PlanWriter(calendar)
    row, channel = writer.zone(Zone("room"), "office"), writer.channel()
    for name in model.input_names:
        writer.need(row, name)
    room = add_room(
        writer, row, {model.device: Fitting(model, writer.behaviour(model, Closing.KEEP, 0.0, 1.0), channel)}
    )
    presence = {
        "presence": Presence.PROFILE,
        "profile": writer.profile(regular["present"].fillna(0).to_numpy()),
        "scale": 1.0,
    }
    person = writer.people(np.arange(1), share=1.0)
    writer.rows.add(
        "group", first_person=person, persons=1, first_room=room, rooms=1, reactive=1, closing_absence=NEVER, **presence
    )
    writer.output("room", "state", None, Signal.SCALED, channel=channel, scale=1.0)
    plan, states = writer.finish(), np.empty((1, SEEDS, calendar.steps), np.float32)
    # As in a simulation, the room's readings are those of the step before.
    series = {name: regular[name].shift(0 if name in EXOGENOUS else 1).ffill().bfill().to_numpy() for name in readings}
    plan.fill(states, range(SEEDS), [plan.column("room", "state")], series)

    observed, known = regular["state"].to_numpy()[None], regular["state"].notna().to_numpy()
    months = pd.DatetimeIndex(calendar.step_starts()).strftime("%Y-%m")

    def compare(seen: np.ndarray, simulated: np.ndarray) -> list[float]:
        return [float(seen[0]), *np.percentile(simulated, (5, 50, 95))]

    labels = ["observed", "low", "median", "high"]
    totals = [compare(*pair) for pair in zip(_measures(observed, known), _measures(states[0], known), strict=True)]
    monthly = {
        m: compare(*(s[:, known & (months == m)].mean(axis=1) for s in (observed, states[0])))
        for m in months[known].unique()
    }
    return Replay(pd.DataFrame(totals, ["share_on", "switch_ons"], labels), pd.DataFrame(monthly, labels).T)

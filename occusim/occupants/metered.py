"""Put an appliance model's appliances into a household."""

from collections.abc import Mapping

import numpy as np

from occusim.kernel.fitted import NEEDS_AWAKE, NEEDS_HOME
from occusim.kernel.layout import NONE, Signal
from occusim.models.appliances import ApplianceModel, Cold
from occusim.occupants.appliances import presence_shares
from occusim.occupants.building import Zone
from occusim.occupants.calendar import Calendar, Floats
from occusim.occupants.devices import add_room
from occusim.occupants.households import Dwelling, add_household
from occusim.occupants.plan import PlanWriter, name_key
from occusim.occupants.scenario import Home

# Our assumptions: households differ in how often they start things, and where few are up, a timer does.
HABIT_SPREAD, TIMER_BELOW_SHARE, _LEAST_SHARE = 0.2, 0.25, 0.05
_ANY_WEATHER = Cold(below_c=0, factor=1, otherwise=1)


def _exact(watts: np.ndarray | float) -> np.ndarray:
    """Whole 1024ths add and subtract exactly, so that an idle channel is exactly its standby."""
    return np.round(np.multiply(watts, 1024)) / 1024


def without_metered(uses: Mapping[str, Floats], model: ApplianceModel | None) -> dict[str, Floats]:
    """The standard end uses that the model does not replace."""
    return {name: values for name, values in uses.items() if model is None or name not in model.end_uses.values()}


def _add_cycles(writer: PlanWriter, model: ApplianceModel, dwelling: Dwelling | None) -> int:
    needs, share = np.zeros((2, 24)), np.ones((2, 24))
    if dwelling:  # Starts are lost while nobody is there, so the rest are more frequent.
        awake, home = presence_shares(writer, dwelling)
        needs = np.where((awake < TIMER_BELOW_SHARE) & (home > 2 * awake), NEEDS_HOME, NEEDS_AWAKE)
        share = np.maximum(np.where(needs == NEEDS_HOME, home, awake), _LEAST_SHARE)
    names, first = list(model.appliances), writer.rows.count("cycle")
    for name, each in model.appliances.items():
        rates, cold = np.array(each.starts_per_h) / 60 / share, each.cold or _ANY_WEATHER
        writer.rows.add(
            "cycle",
            name=name_key("metered", name),
            metered=True,
            hours=writer.numbers(rates.ravel()),
            people=writer.numbers(needs.ravel()),
            durations=writer.numbers(_exact(np.ravel([(kind.minutes, *kind.watts) for kind in each.cycles]))),
            stretches=writer.numbers(each.stretch * 2),
            bins=len(each.cycles),
            links=writer.numbers(
                [value for cause, factor in each.after.items() for value in (names.index(cause), factor)]
            ),
            link_count=len(each.after),
            peak_rate=rates.max() * max(cold.factor, cold.otherwise, 1),
            cold_below=cold.below_c,
            cold_factor=cold.factor,
            mild_factor=cold.otherwise,
            habit_spread=HABIT_SPREAD if dwelling else 0,
            mean_size=1,
        )
    return first


def add_metered(
    writer: PlanWriter,
    model: ApplianceModel,
    channels: Mapping[str, int],
    dwelling: Dwelling | None,
    others: Mapping[str, int],
) -> dict[str, int]:
    """Add them after the household's `others`, and return its group's fields. With no `dwelling` they need nobody."""
    first_cycle = writer.once((id(model), dwelling and dwelling.identity), lambda: _add_cycles(writer, model, dwelling))
    first, count = writer.rows.count("appliance"), len(model.appliances)
    writer.rows.add(
        "appliance",
        count,
        name=[name_key("metered", name) for name in model.appliances],
        cycle=first_cycle + np.arange(count),
        room=NONE,
        channel=[channels[name] for name in model.appliances],
        watts=_exact(np.array([each.standby_w for each in model.appliances.values()])),
        rate=1.0,
        first_sibling=first,
    )
    return {"first_appliance": others.get("first_appliance", first), "appliances": others.get("appliances", 0) + count}


def simulate_metered(model: ApplianceModel, calendar: Calendar, seed: int) -> Floats:
    """The metered household itself: mean watts by [appliance, step]."""
    writer = PlanWriter(calendar)
    room, channels = (
        add_room(writer, writer.zone(Zone("home"), "home"), {}),
        {name: writer.channel() for name in model.appliances},
    )
    add_household(writer, Dwelling(Home(), (0.0, 1.0)), 0, room, **add_metered(writer, model, channels, None, {}))
    for name, channel in channels.items():
        writer.output("appliance", name, None, Signal.SCALED, channel=channel, scale=1.0)
    plan, watts = writer.finish(), np.empty((len(channels), 1, calendar.steps))
    plan.fill(watts, [seed], [plan.column("appliance", name) for name in channels], {})
    return watts[:, 0]

"""Many households with no building: one plan, run once for each."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from occusim.kernel.layout import NONE, Signal
from occusim.occupants import standards
from occusim.occupants.appliances import USES, calibrate, ratio
from occusim.occupants.building import Zone
from occusim.occupants.calendar import Calendar, Floats
from occusim.occupants.devices import add_room
from occusim.occupants.households import Dwelling, add_household, size_shares
from occusim.occupants.metered import add_metered, without_metered
from occusim.occupants.plan import Plan, PlanWriter, check_seed
from occusim.occupants.scenario import Home

HOME = "home"
_END_USES = {f"{name}_l_h" if name == "hot_water" else f"{name}_w": name for name in USES}
QUANTITIES = ("people", "awake", "activity_w", "heating_setpoint_c", *_END_USES)


def quantities_of(home: Home) -> list[str]:
    """All but those that it turns off."""
    wanted = {"heating_setpoint_c": home.setpoints, "lighting_w": home.lights, "hot_water_l_h": home.hot_water}
    return [name for name in QUANTITIES if wanted.get(name, name not in _END_USES or home.equipment)]


def household_plan(home: Home, calendar: Calendar, area_m2: float, quantities: Sequence[str]) -> Plan:
    """A plan with an output for each of `quantities`. Appliances that are not asked for are not simulated."""
    writer, bedrooms = PlanWriter(calendar), home.bedrooms or standards.REFERENCE_BEDROOMS
    dwelling = Dwelling(home, size_shares(home, standards.mean_size(home, area_m2, bedrooms)))
    row, habit = writer.zone(Zone(HOME), "home"), writer.channel()
    room = add_room(writer, row, {}, weight=1.0)
    means = standards.hourly_means(home, area_m2, bedrooms, dwelling.mean_size)
    hourly: dict[str, Floats] = {name: means[name] for label, name in _END_USES.items() if label in quantities}
    channels, appliances = {(name, 0): writer.channel() for name in hourly}, {}
    if hourly := without_metered(hourly, home.appliances):
        fittings, levels = calibrate(writer, dwelling, hourly)
        appliances = fittings.add(
            room,
            {slot: channels[slot] for slot in levels},
            {name: ratio(hourly[name].mean(), levels[name, 0]) for name in hourly},
        )
    if home.appliances and channels:  # What replaces no end use counts among the plug loads.
        uses = home.appliances.end_uses.items()
        own = {name: channels.get((use or "plug_loads", 0), writer.unused_channel) for name, use in uses}
        appliances = add_metered(writer, home.appliances, own, dwelling, appliances)
    add_household(writer, dwelling, 0, room, setpoint_channel=habit, **appliances)

    signals = {
        "awake": (Signal.SCALED, {"channel": row.awake}),
        "activity_w": (Signal.ACTIVITY, {"channel": row.heads, "other": row.awake}),
        "heating_setpoint_c": (Signal.SCALED, {"channel": habit}),
        **{label: (Signal.SCALED, {"channel": channels.get((name, 0), NONE)}) for label, name in _END_USES.items()},
    }
    for name in quantities:
        if name in signals:  # The zone itself gives "people".
            writer.output(HOME, name, None, signals[name][0], scale=1.0, **signals[name][1])
    return writer.finish()


def household_seeds(seed: int, count: int) -> NDArray[np.int64]:
    """Each household is the same for a given seed, whatever the count."""
    return np.random.SeedSequence(check_seed(seed)).generate_state(count, np.uint64).view(np.int64)

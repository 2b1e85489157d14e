"""A household's appliances, lamps and taps, calibrated so that many households meet a standard."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from occusim.kernel.layout import NONE, Signal
from occusim.models.published.daylight import BULB_MINUTES, BULB_RATES
from occusim.occupants.building import Zone
from occusim.occupants.calendar import Calendar, Daylight, Floats
from occusim.occupants.devices import add_room
from occusim.occupants.households import Dwelling, add_household
from occusim.occupants.plan import PlanWriter, name_key
from occusim.recent import Recent

BULBS_PER_ROOM = 8
_SAMPLE_HOUSEHOLDS, _SAMPLE_DAYS = 512, 28
_LEAST_ACTIVE_SHARE = 0.25  # Keeps the few who are up at night from running everything.
_SAMPLES = Recent(32)
_ANYONE, _EACH_PERSON = (0, 1, 1, 1, 1, 1), (0, 0.2, 0.4, 0.6, 0.8, 1)


@dataclass(frozen=True)
class Use:
    """How an end use runs. With no `minutes`, it never stops.

    `minutes` are equally likely ranges. A household's habit is lognormal with `habit_spread`, and
    scales the power if `varies_power` and else the starts, as does its size to the `size_exponent`.
    """

    starts_per_day: float = 0.0
    minutes: Sequence[tuple[float, float]] = ()
    attended: bool = False
    varies_power: bool = False
    habit_spread: float = 0.2
    size_exponent: float = 0.5
    by_people: Sequence[float] = _ANYONE
    idle_share: float = 1.0
    room: str = "kitchen"


# Our assumptions, except for how lamps are switched.
USES = {
    "lighting": Use(
        0, BULB_MINUTES, attended=True, varies_power=True, habit_spread=0.3, size_exponent=0, by_people=BULB_RATES
    ),
    "refrigerator": Use(varies_power=True, habit_spread=0.15, size_exponent=0),
    "cooking": Use(1.9, ((5, 15), (15, 35), (35, 70)), attended=True),
    "dishwasher": Use(0.5, ((70, 120),)),
    "clothes_washer": Use(0.8, ((45, 80),)),
    "clothes_dryer": Use(0.7, ((45, 80),)),
    "television": Use(
        4.0, ((20, 60), (60, 180)), attended=True, varies_power=True, habit_spread=0.3, size_exponent=0, room="living"
    ),
    "plug_loads": Use(varies_power=True, habit_spread=0.4, size_exponent=0.3, idle_share=0.75, room=""),
    "hot_water": Use(
        5.0, ((0.5, 1.5), (0.5, 1.5), (1, 3), (1, 3), (4, 9)), attended=True, size_exponent=0, by_people=_EACH_PERSON
    ),
}

Slot = tuple[str, int]  # An end use, and the room of a lamp or else 0.


def slots(dwelling: Dwelling, name: str) -> Iterator[Slot]:
    return ((name, room) for room in range(len(dwelling.rooms) if name == "lighting" else 1))


class Fittings:
    """Writes one kind of home's appliances. `hourly` has the wanted mean of each end use by hour."""

    def __init__(
        self,
        writer: PlanWriter,
        dwelling: Dwelling,
        hourly: Mapping[str, Floats],
        active: Floats,
        *,
        habits: bool = True,
    ) -> None:
        self._writer = writer
        self._cycles: dict[str, tuple[int, float]] = {}
        for name, wanted in hourly.items():
            use, rate = USES[name], 0.0
            hours = np.tile(wanted / wanted.mean(), (2, 1)) if wanted.any() else np.ones((2, 24))
            if name == "lighting":
                hours, rate = np.ones((2, 24)), max(BULB_RATES)
            elif use.minutes:
                # A cycle starts half its length before its energy is used, and only while someone is up.
                later = np.arange(24) + np.mean(use.minutes) / 120
                hours = np.interp(later, np.arange(24), hours[0], period=24) / np.maximum(active, _LEAST_ACTIVE_SHARE)
                rate = hours.max() * use.starts_per_day / 1440 * (5 if use.by_people is _EACH_PERSON else 1)
                hours = hours / hours.max()
            elif use.idle_share < 1:
                hours = hours / (use.idle_share + (1 - use.idle_share) * active)
            cycle = writer.rows.add(
                "cycle",
                name=name_key(name),
                hours=writer.numbers(hours.ravel()),
                people=writer.numbers(np.divide(use.by_people, max(use.by_people))),
                durations=writer.numbers(np.ravel(use.minutes)),
                bins=len(use.minutes),
                attended=use.attended,
                follows_daylight=name == "lighting",
                varies_power=use.varies_power,
                habit_spread=use.habit_spread * habits,
                size_exponent=use.size_exponent,
                mean_size=max(dwelling.mean_size, 1),
                idle_share=use.idle_share,
            )
            self._cycles[name] = cycle, rate

    def add(self, first_room: int, channels: Mapping[Slot, int], watts: Mapping[str, float]) -> dict[str, int]:
        """Add one household's appliances, and return its group's fields."""
        rows = self._writer.rows
        first = rows.count("appliance")
        for (name, room), channel in channels.items():
            cycle, rate = self._cycles[name]
            lamp = name == "lighting"
            weights = -np.log(1 - (np.arange(BULBS_PER_ROOM) + 0.5) / BULBS_PER_ROOM) if lamp else np.ones(1)
            rows.add(
                "appliance",
                len(weights),
                name=name_key(name, room) + np.arange(len(weights)),
                cycle=cycle,
                room=first_room + room if lamp else NONE,
                channel=channel,
                watts=watts[name],
                rate=rate * weights,
            )
        return {"first_appliance": first, "appliances": rows.count("appliance") - first}


def _sample(dwelling: Dwelling, calendar: Calendar, hourly: Mapping[str, Floats], active: Floats) -> Floats:
    """Over many households with no habits: the hourly shares with someone awake and at home, then each slot's level.

    The last few are kept, since every design of a study asks for the same ones.
    """
    hourly = {name: (values / (values.mean() or 1)).round(9) for name, values in hourly.items()}
    arrays = (*hourly.values(), active, calendar.daylight.solar * ("lighting" in hourly))
    identity = (
        dwelling.home.model_dump_json(),
        dwelling.sizes,
        dwelling.rooms,
        tuple(hourly),
        b"".join(array.tobytes() for array in arrays),
    )
    return _SAMPLES.get(identity, lambda: _simulate_sample(dwelling, calendar, hourly, active))


def _simulate_sample(dwelling: Dwelling, calendar: Calendar, hourly: Mapping[str, Floats], active: Floats) -> Floats:
    writer = PlanWriter(calendar)
    row, active_channel, home_channel = writer.zone(Zone("sample"), "home"), writer.channel(), writer.channel()
    channels = {slot: writer.channel() for name in hourly for slot in slots(dwelling, name)}
    fittings = Fittings(writer, dwelling, hourly, active, habits=False)
    # Sizes come in their exact proportions, which takes most of the noise out of the sample.
    counts = np.diff(np.round(np.cumsum([0, *dwelling.sizes]) * _SAMPLE_HOUSEHOLDS)).astype(int)
    first = len(writer.outputs)
    for size, count in enumerate(counts):
        sized = replace(dwelling, sizes=(0.0,) * size + (1.0,))
        for copy in range(count):
            rooms = [
                add_room(writer, row, {}, is_bedroom=room.kind == "bedroom", weight=room.weight) for room in sized.rooms
            ]
            appliances = fittings.add(rooms[0], channels, dict.fromkeys(hourly, 1024.0))
            add_household(
                writer,
                sized,
                (size << 32) + 100 * copy,
                rooms[0],
                active=active_channel,
                occupied=home_channel,
                **appliances,
            )
    for channel, unit in (
        (active_channel, 1.0),
        (home_channel, 1.0),
        *((channel, 1024.0) for channel in channels.values()),
    ):
        writer.output("sample", "level", None, Signal.SCALED, channel=channel, scale=1 / unit / _SAMPLE_HOUSEHOLDS)
    return writer.finish().simulate(0)[0][:, first:]


def _sample_calendar(daylight: Daylight) -> Calendar:
    """Four weeks whose daylight comes from all round the year."""
    days = np.resize(((np.arange(_SAMPLE_DAYS) * 11 % _SAMPLE_DAYS + 0.5) * 366 / _SAMPLE_DAYS).astype(int), 366)
    spread = Daylight(daylight.solar[days], daylight.sunshine_h[days])
    return replace(Calendar.regular(days=_SAMPLE_DAYS, steps_per_hour=1), daylight=spread)


def presence_shares(writer: PlanWriter, dwelling: Dwelling) -> Floats:
    """The share of such households with someone awake at home, and then with anyone at home, by [day off, hour]."""

    def measure() -> Floats:
        calendar = _sample_calendar(writer.calendar.daylight)
        shares = _sample(replace(dwelling, rooms=dwelling.rooms[:1]), calendar, {}, np.ones((2, 24))).T.reshape(
            2, -1, 24
        )
        return np.stack([shares[:, ~calendar.day_off].mean(axis=1), shares[:, calendar.day_off].mean(axis=1)], axis=1)

    return writer.once(("active", id(dwelling.home), dwelling.sizes), measure)


def active_share(writer: PlanWriter, dwelling: Dwelling) -> Floats:
    return presence_shares(writer, dwelling)[0]


def calibrate(
    writer: PlanWriter, dwelling: Dwelling, hourly: Mapping[str, Floats]
) -> tuple[Fittings, dict[Slot, float]]:
    """The home's appliances, and each slot's mean level over households and the year, per watt of power."""
    active = active_share(writer, dwelling)
    shapes = tuple((name, (values / (values.mean() or 1)).round(2).tobytes()) for name, values in hourly.items())

    def measure() -> tuple[Fittings, dict[Slot, float]]:
        levels = _sample(dwelling, _sample_calendar(writer.calendar.daylight), hourly, active)[:, 2:].mean(axis=0)
        every_slot = [slot for name in hourly for slot in slots(dwelling, name)]
        return Fittings(writer, dwelling, hourly, active), dict(zip(every_slot, levels.tolist(), strict=True))

    return writer.once(("appliances", dwelling.identity, shapes), measure)


def ratio(wanted: float, level: float) -> float:
    """The power that turns a mean level into the wanted mean. A vacant home has no level, and gets none."""
    return wanted / level if level > 0 else 0.0

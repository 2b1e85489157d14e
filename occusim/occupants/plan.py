"""A plan: a scenario bound to a building and a calendar, flattened for the kernel."""

import hashlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from occusim.errors import InputError, listed
from occusim.kernel.inputs import GLOSSARY, READINGS, SITE_READINGS, Input, readings_for
from occusim.kernel.layout import (
    AGENDA_ROWS,
    DAY_MIN,
    HEADER,
    NEVER,
    NONE,
    TABLES,
    Action,
    Block,
    BlockWriter,
    Closing,
    Signal,
    Trigger,
    header_of,
)
from occusim.models.model import Model, Rule
from occusim.occupants.building import Load, Setpoint, Zone
from occusim.occupants.calendar import Calendar, Floats

Made = TypeVar("Made")

SITE = ""
MAX_PEOPLE = 200_000
MAX_SEED = 2**63 - 1


@dataclass(frozen=True)
class Reading:
    """A value that the host writes into the plan's number `slot` before each step."""

    zone: str
    name: str
    slot: int


@dataclass(frozen=True)
class Opening:
    """A zone's windows, which open to `share` of their area, or as far as the model's `vents` that they replace."""

    share: float
    vents: tuple[str, ...]


@dataclass(frozen=True)
class Blinds:
    """A zone's blinds."""


@dataclass(frozen=True)
class Activity:
    """The heat given off by each person of a People object."""

    load: Load


Target = Load | Setpoint | Opening | Blinds | Activity


@dataclass(frozen=True)
class Output:
    """A value that the kernel gives at each step. The host applies it to `target`, or only reports it."""

    zone: str
    name: str
    target: Target | None


@dataclass(frozen=True)
class Plan:
    """The kernel's block, and what its readings and outputs mean. The seed enters when it runs."""

    block: Block
    calendar: Calendar
    readings: tuple[Reading, ...]
    outputs: tuple[Output, ...]
    # (zone, model name) of each row of the block's device table.
    devices: tuple[tuple[str, str], ...]
    # The kind of each of those devices if its model tells types of user apart, and otherwise "".
    typed_devices: tuple[str, ...]
    # The person whose comfort model each of the block's tables is.
    tastes: tuple[str, ...]
    # By upper-case zone, the model's mean heating set-point where a household's habit replaces it.
    replaced_setpoints_c: dict[str, float]
    uses: dict[str, str]
    messages: tuple[str, ...]

    def simulate(self, seed: int, readings: Mapping[str, ArrayLike] | None = None) -> tuple[Floats, Block]:
        """Run without a building, on given readings: constants or series, the same in every zone.

        Returns a row of outputs for each step, and the block as it is at the end.
        """
        given = dict(readings or {})
        missing = sorted({reading.name for reading in self.readings} - given.keys())
        if missing and (given or self.devices or self.tastes):
            raise InputError(f"This plan needs readings of: {', '.join(missing)}.")
        results = np.empty((len(self.outputs), 1, self.calendar.steps))
        block = self.fill(results, [check_seed(seed)], range(len(self.outputs)), given)
        return results[:, 0].T, block

    def fill(
        self, results: NDArray[Any], seeds: ArrayLike, outputs: Sequence[int], readings: Mapping[str, ArrayLike]
    ) -> Block:
        """Run once per seed into `results[output, seed, step]`, and return the last run's block."""
        from occusim.kernel.arrays import run_steps

        used = self.readings if readings else ()
        table = np.empty((self.calendar.steps, len(used)))
        for column, reading in enumerate(used):
            table[:, column] = readings[reading.name]
        slots, block = np.array([reading.slot for reading in used], np.int64), np.empty_like(self.block)
        wanted = np.array(outputs, np.int64)
        run_steps(self.block, block, np.array(seeds, np.int64), self.calendar.step_min, slots, table, wanted, results)
        return block

    def column(self, zone: str, name: str) -> int:
        """The index of the zone's first output called `name`."""
        return [(output.zone, output.name) for output in self.outputs].index((zone, name))


def check_seed(seed: int) -> int:
    if not isinstance(seed, int | np.integer) or not 0 <= seed <= MAX_SEED:
        raise InputError(f"The seed must be a whole number from 0 to {MAX_SEED}, got {seed!r}.")
    return int(seed)


def name_key(*parts: object) -> int:
    """A stream's identity. It comes from names, so it survives changes elsewhere in the model."""
    text = "\0".join(str(part).upper() for part in parts)
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=7).digest(), "little")


@dataclass
class ZoneRow:
    """A zone's row in the block, its channels, and the number of rooms that it is divided into."""

    zone: Zone
    index: int
    first_reading: int
    heads: int
    awake: int
    rooms: int = 0
    climate: int = NONE
    thermostatic: bool = False  # Whether comfort moves its set-points.


class PlanWriter:
    """Writes the parts that all kinds of occupants share."""

    def __init__(self, calendar: Calendar) -> None:
        self.calendar = calendar
        self.rows = BlockWriter(HEADER, TABLES)
        self.unused_channel = self.channel()
        self.messages: list[str] = []
        self._notes: dict[str, list[str]] = {}
        self.uses: dict[str, str] = {}
        self.devices: list[tuple[str, str]] = []
        self.typed_devices: list[str] = []
        self.tastes: list[str] = []
        self.replaced_setpoints_c: dict[str, float] = {}
        self._site = self.rows.add("number", SITE_READINGS)
        self._readings: dict[tuple[str, str], Reading] = {}
        self.outputs: list[Output] = []
        self._profiles: dict[bytes, int] = {}
        self._behaviours: dict[tuple[Any, ...], tuple[int, Model]] = {}
        self._most_features = 1
        self._remembers = False
        self._made: dict[Hashable, Any] = {}
        self.need(None, "temp_outdoor")
        self.output(SITE, "temp_comfort", None, Signal.COMFORT)

    def once(self, identity: Hashable, make: Callable[[], Made]) -> Made:
        """Make something that many zones share, the first time that it is asked for."""
        if identity not in self._made:
            self._made[identity] = make()
        return cast(Made, self._made[identity])

    def note(self, zone: str, message: str) -> None:
        """Say something once for all the zones that it concerns, whose names replace "{}"."""
        self._notes.setdefault(message, []).append(zone)

    def channel(self) -> int:
        return self.rows.add("channel")

    def numbers(self, values: ArrayLike) -> int:
        return self.rows.add("number", np.size(values), value=values)

    def profile(self, values: Floats) -> int:
        """Store a value per step as runs of equal values."""
        digest = hashlib.sha1(values.tobytes(), usedforsecurity=False).digest()
        if digest not in self._profiles:
            last_steps = np.append(np.flatnonzero(np.diff(values)), len(values) - 1)
            ends = np.append((last_steps[:-1] + 1) * self.calendar.step_min, NEVER)
            first = self.rows.add("segment", len(ends), end=ends, value=values[last_steps])
            self._profiles[digest] = self.rows.add("profile", first=first, cursor=first)
        return self._profiles[digest]

    def zone(self, zone: Zone, use: str) -> ZoneRow:
        first_reading = self.rows.add("number", READINGS - SITE_READINGS)
        heads, awake = self.channel(), self.channel()
        index = self.rows.add(
            "zone",
            readings=first_reading,
            above_ground=zone.above_ground,
            heads=heads,
            awake=awake,
            pmv_time=-1,
            climate=NONE,
        )
        self.uses[zone.name] = use
        self.output(zone.name, "people", None, Signal.SCALED, channel=heads, scale=1 / zone.multiplier)
        return ZoneRow(zone, index, first_reading, heads, awake)

    def people(self, names: NDArray[np.int64], *, agendas: bool = False, **fields: Any) -> int:
        if self.rows.count("person") + len(names) > MAX_PEOPLE:
            raise InputError(f"The model has more than {MAX_PEOPLE:,} people, multipliers included: the limit.")
        if agendas:
            fields["agenda"] = self.rows.add("entry", AGENDA_ROWS * len(names)) + AGENDA_ROWS * np.arange(len(names))
        return self.rows.add("person", len(names), name=names, **fields)

    def need(self, row: ZoneRow | None, name: str) -> None:
        """Ask the host for the readings behind the input `name`."""
        self._remembers |= name in ("temp_air_trend", "temp_air_recent")
        for reading in readings_for(name) if name in GLOSSARY else ():
            code = Input[reading.upper()]
            if row is None or code < SITE_READINGS:
                self._readings[SITE, reading] = Reading(SITE, reading, self._site + code)
            else:
                slot = row.first_reading + code - SITE_READINGS
                self._readings[row.zone.name, reading] = Reading(row.zone.name, reading, slot)

    def output(self, zone: str, name: str, target: Target | None, signal: Signal, **fields: Any) -> None:
        self.rows.add("output", signal=signal, **fields)
        self.outputs.append(Output(zone, name, target))

    def behaviour(self, model: Model, closing: Closing, low: float, high: float) -> int:
        """The row of a model's rules, for a device whose value runs from `low` to `high`."""
        identity = (id(model), closing, low, high)
        if identity not in self._behaviours:
            first = self.rows.count("rule")
            for rule in model.rules:
                for action in ("on", "off") if rule.kind == "state" else (rule.action,):
                    self._rule(model, rule, action)
            rules = self.rows.count("rule") - first
            index = self.rows.add(
                "behaviour",
                name=name_key(model.device),
                first_rule=first,
                rules=rules,
                closing=closing,
                low=low,
                high=high,
            )
            self._behaviours[identity] = index, model  # Holding the model keeps its id unique.
        return self._behaviours[identity][0]

    def _rule(self, model: Model, rule: Rule, action: str) -> None:
        first_term, first_gate = self.rows.count("term"), self.rows.count("gate")
        for feature in rule.predictor.features:
            valid = model.inputs.get(feature.input)
            if valid and valid.constant is not None:
                self.rows.add("term", input=NONE, low=valid.constant, high=valid.constant, **feature.term())
            else:
                self.rows.add("term", input=Input[feature.input.upper()], **feature.term(), **_limits(valid))
        for gate in rule.gates:
            self.rows.add("gate", input=Input[gate.input.upper()], **_limits(gate))
        self._most_features = max(self._most_features, rule.predictor.work_size)
        self.rows.add(
            "rule",
            trigger=Trigger.PRESENCE if rule.kind == "transition" else Trigger[rule.kind.upper()],
            action=Action[action.upper()],
            amount=rule.amount,
            step_min=rule.step_min or 0.0,
            predictor=rule.predictor.code,
            numbers=self.once(id(rule.predictor), lambda: self.numbers(rule.predictor.numbers())),
            first_term=first_term,
            terms=len(rule.predictor.features),
            first_gate=first_gate,
            gates=len(rule.gates),
        )

    def finish(self) -> Plan:
        calendar = self.calendar
        self.rows.add(
            "day",
            len(calendar.dates),
            weekday=calendar.weekday,
            day_off=calendar.day_off,
            dst=calendar.dst,
            starts_period=calendar.starts_period,
            temp_daily_mean=calendar.temp_daily_mean,
            temp_running_mean=calendar.temp_running_mean,
            sunshine_h=calendar.daylight.sunshine_h[calendar.year_days],
        )
        self.rows.add("alarm", self.rows.count("group"))
        features = self.rows.add("number", self._most_features)
        solar = self.numbers(calendar.daylight.solar[calendar.year_days].ravel()) if self.rows.count("appliance") else 0
        block = self.rows.finish(
            site=self._site,
            solar=solar,
            remembers=self._remembers,
            features=features,
            end=len(calendar.dates) * DAY_MIN,
        )
        first = calendar.dates[0]
        # Draws are keyed by the day of the year, so a short run meets the occupants of the annual one.
        header_of(block)["origin"] = (first - first.astype("datetime64[Y]")).astype(int)
        notes = [message.replace("{}", listed(list(dict.fromkeys(zones)))) for message, zones in self._notes.items()]
        readings, messages = tuple(self._readings.values()), (*self.messages, *notes)
        devices = tuple(self.devices), tuple(self.typed_devices), tuple(self.tastes)
        return Plan(
            block, calendar, readings, tuple(self.outputs), *devices, self.replaced_setpoints_c, self.uses, messages
        )


def load_kernel() -> None:
    """Import and load the compiled kernel now, rather than when it is first needed."""
    PlanWriter(Calendar.regular(days=1)).finish().simulate(0)


def _limits(valid: Any) -> dict[str, float]:
    low, high = getattr(valid, "low", None), getattr(valid, "high", None)
    return {"low": -np.inf if low is None else low, "high": np.inf if high is None else high}

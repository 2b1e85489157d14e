"""The memory layout of a plan: one block of bytes, a header followed by tables.

Rows refer to each other by index, so a block can be copied, sent to another process or
embedded in a library as it is. Times are minutes of standard time since the plan's start.
"""

from enum import IntEnum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

Row = Any  # A numba record: a pointer to one row of a table, or to the header.
Block = NDArray[np.uint8]

DAY_MIN = 1440.0
NEVER = 1e18
NONE = -1
AGENDA_ROWS = 48
PHASES = 6  # A metered appliance's cycle is its minutes, and then its watts in this many equal phases.


class State(IntEnum):
    AWAY = 0
    AWAKE = auto()
    ASLEEP = auto()
    ELSEWHERE = auto()  # At work, but not at one's desk.


class Presence(IntEnum):
    PROFILE = 0
    PAGE = auto()
    CHAIN = auto()
    HOUSEHOLD = auto()
    WORKDAY = auto()


class Household(IntEnum):
    ANY = 0
    WORKING = auto()
    AT_HOME = auto()


class Predictor(IntEnum):
    LOGISTIC = 0
    SIGMOID = auto()
    WEIBULL = auto()
    TABLE = auto()
    WEIBULL_DURATION = auto()
    NETWORK = auto()
    TREES = auto()
    SUPPORT_VECTORS = auto()
    NAIVE_BAYES = auto()


class Activation(IntEnum):
    IDENTITY = 0
    RELU = auto()
    TANH = auto()
    LOGISTIC = auto()


class SvmKernel(IntEnum):
    LINEAR = 0
    RBF = auto()
    POLY = auto()
    SIGMOID = auto()


class Calibration(IntEnum):
    """What a calibrating sigmoid is applied to."""

    MARGIN = 0
    PROBABILITY = auto()
    LIBSVM = auto()


class Transform(IntEnum):
    NONE = 0
    LN = auto()
    LN1P = auto()
    LOG10 = auto()
    RECIPROCAL = auto()
    AT_LEAST = auto()
    COMPLEMENT = auto()
    SIN_DAY = auto()
    COS_DAY = auto()


class Trigger(IntEnum):
    PRESENCE = 0
    STATE = auto()
    ARRIVAL = auto()
    DEPARTURE = auto()
    DURATION = auto()
    FULL_TRAVEL = auto()
    PART_TRAVEL = auto()


class Action(IntEnum):
    ON = 0
    OFF = auto()
    RAISE = auto()
    LOWER = auto()


class Closing(IntEnum):
    """Whether a device is reset when its last user leaves for the day or goes to bed."""

    KEEP = 0
    RESET = auto()
    RESET_UNLESS_SLEEPER = auto()


class Control(IntEnum):
    """How a zone's set-points are chosen while people are there."""

    FIXED = 0
    PMV = auto()
    PERSONAL = auto()


class Remedy(IntEnum):
    CLOTHING = 0
    WINDOW = auto()
    FAN = auto()
    THERMOSTAT = auto()


class Signal(IntEnum):
    """How an output is made from channels and profiles; see `outputs`."""

    SCALED = 0
    TIED = auto()
    SWITCHED = auto()
    ACTIVITY = auto()
    HEATING = auto()
    COOLING = auto()
    COMFORT = auto()


def record(integers: str, floats: str = "") -> np.dtype[np.void]:
    """A row type of 8-byte fields, which has the same layout on every platform."""
    fields = [(name, "i8") for name in integers.split()] + [(name, "f8") for name in floats.split()]
    return np.dtype(fields, align=True)


TABLES = {
    # A sum over people or devices. `lag` turns its final level into its mean over the step.
    "channel": record("", "level lag"),
    "output": record(
        "signal channel other switch profile other_profile keep_profile climate",
        "scale other_scale switch_scale low high carry value",
    ),
    "profile": record("first cursor", "mean"),
    "zone": record("readings above_ground heads awake climate", "pmv pmv_time temp_lagged temp_recent"),
    # A household, or the people who share a workroom. `heads`, `active` and `occupied` are channels.
    "group": record(
        "name key presence first_person persons first_room rooms meeting_room reactive heads active occupied "
        "home awake size "
        "profile settings team household sizes habits habit_count habit setpoint_channel first_appliance appliances",
        "next_move next_switch closing_absence scale jitter quiet_minute holiday_nights setpoint",
    ),
    # When each group next needs attention. Kept apart so that passing over idle groups touches little memory.
    "alarm": record("", "time"),
    "person": record(
        "name key state next_state room bedroom member role cursor agenda agenda_end day", "share until move_at scanned"
    ),
    # A person with a comfort model: the table `taste` of those from `tables`, or one of `tastes` from there on.
    "feeler": record("person tables taste tastes day actions", "extra_clo present_min cold_min warm_min"),
    # A zone as its feelers find it, and its controller's set-points `low` and `high`.
    "climate": record(
        "control order remedies tally outdoor_input present day humid_row outdoor_row",
        "reach tolerance nudge low high air operative humidity humid_share outdoor_share",
    ),
    "entry": record("state", "time"),
    "room": record(
        "zone group first_device devices blind cooling window fan lights heads awake is_bedroom first_arrival",
        "weight arrived left absence_before absence_after",
    ),
    "device": record(
        "name key behaviour channel watched actions outside outside_input", "value habit budget rate due changed"
    ),
    "routine": record(
        "hours even_spread team_size",
        "day_spread habit_spread lunch_at lunch_min lunch_spread break_min stay_min errand_min indoors_share "
        "home_share absence_share",
    ),
    "appliance": record(
        "name key cycle room channel running first_sibling kind",
        "watts rate threshold level next recent_until phase_min",
    ),
    "cycle": record(
        "name hours people durations bins attended follows_daylight varies_power metered links link_count stretches",
        "habit_spread size_exponent mean_size idle_share peak_rate cold_below cold_factor mild_factor",
    ),
    "behaviour": record("name first_rule rules closing", "low high"),
    "rule": record("trigger action predictor numbers first_term terms first_gate gates", "amount step_min"),
    "term": record("input transform", "threshold low high offset scale"),
    "gate": record("input", "low high"),
    "day": record("weekday day_off dst starts_period", "temp_running_mean temp_daily_mean sunshine_h"),
    "segment": record("", "end value"),
    "number": record("", "value"),
}

HEADER = record(
    "seed origin today site solar features remembers dressed "
    + " ".join(f"{name}_offset {name}_count" for name in TABLES),
    "time end temp_running_mean temp_daily_mean temp_comfort clothing outdoor_sum outdoor_minutes",
)


class BlockWriter:
    """Collects rows, and lays them out as a block."""

    def __init__(self, header: np.dtype[np.void], tables: dict[str, np.dtype[np.void]]) -> None:
        self._header = header
        self._tables = tables
        self._parts: dict[str, list[dict[str, Any]]] = {name: [] for name in tables}
        self._counts = dict.fromkeys(tables, 0)

    def count(self, table: str) -> int:
        return self._counts[table]

    def add(self, table: str, rows: int = 1, /, **fields: Any) -> int:
        """Append `rows` rows and return the first one's index. Fields default to zero."""
        first = self._counts[table]
        self._parts[table].append({"": slice(first, first + rows), **fields})
        self._counts[table] += rows
        return first

    def amend(self, table: str, row: int, /, **fields: Any) -> None:
        """Change some fields of a row that was added before."""
        self._parts[table].append({"": slice(row, row + 1), **fields})

    def finish(self, **header_fields: Any) -> Block:
        sizes = {name: self._counts[name] * dtype.itemsize for name, dtype in self._tables.items()}
        block = np.zeros(self._header.itemsize + sum(sizes.values()), np.uint8)
        header = block[: self._header.itemsize].view(self._header)
        for field, value in header_fields.items():
            header[field] = value
        offset = self._header.itemsize
        for name, dtype in self._tables.items():
            header[f"{name}_offset"], header[f"{name}_count"] = offset, self._counts[name]
            rows = block[offset : offset + sizes[name]].view(dtype)
            for part in self._parts[name]:
                for field in part.keys() - {""}:
                    rows[field][part[""]] = part[field]
            offset += sizes[name]
        return block


def header_of(block: Block) -> NDArray[np.void]:
    """A plan's header, as a writable array of one row."""
    return block[: HEADER.itemsize].view(HEADER)


def table_of(block: Block, name: str) -> NDArray[np.void]:
    """One of a plan's tables, as a writable array."""
    header = header_of(block)[0]
    offset, count = header[f"{name}_offset"], header[f"{name}_count"]
    return block[offset : offset + count * TABLES[name].itemsize].view(TABLES[name])

"""The simulated days, and the values that the model's own schedules take on them."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


YEAR_DAYS = 366
DEFAULT_LATITUDE = 42.0


def year_day(month: ArrayLike, day: ArrayLike) -> NDArray[np.int64]:
    """The index of a date in a leap year, from 0."""
    starts = np.cumsum([0, 0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30])
    return np.asarray(starts[np.asarray(month)] + np.asarray(day) - 1, np.int64)


@dataclass(frozen=True)
class Daylight:
    """For each day of a leap year: hourly global irradiance [W/m²], and hours of sunshine."""

    solar: Floats
    sunshine_h: Floats

    @classmethod
    def at_latitude(cls, latitude: float = DEFAULT_LATITUDE) -> "Daylight":
        """Our assumption where there is no weather: an average sky, with 700 W/m² under an overhead sun."""
        declination = np.radians(-23.44 * np.cos(2 * np.pi * (np.arange(YEAR_DAYS)[:, None] + 10) / YEAR_DAYS))
        hour_angle, phi = np.radians(15 * (np.arange(24) - 11.5)), np.radians(latitude)
        height = np.sin(phi) * np.sin(declination) + np.cos(phi) * np.cos(declination) * np.cos(hour_angle)
        return cls(700 * np.maximum(height, 0), 0.5 * (height > 0).sum(axis=1))


@dataclass(frozen=True)
class Calendar:
    """One entry per simulated day, run periods back to back. Monday is weekday 0.

    The two temperatures are those of the days before each day, or NaN if unknown.
    `schedules` has a value per step for each schedule, by upper-case name.
    """

    steps_per_hour: int
    dates: NDArray[np.datetime64]
    weekday: NDArray[np.int64]
    holiday: Flags
    dst: Flags
    starts_period: Flags
    temp_daily_mean: Floats
    temp_running_mean: Floats
    schedules: dict[str, Floats] = field(default_factory=dict)
    daylight: Daylight = field(default_factory=Daylight.at_latitude)

    @classmethod
    def regular(cls, start: str = "2017-01-01", days: int = 365, steps_per_hour: int = 6) -> "Calendar":
        """Consecutive days with no holidays and no daylight saving."""
        dates = np.datetime64(start, "D") + np.arange(days)
        never, unknown = np.zeros(days, bool), np.full(days, np.nan)
        weekday = (dates.astype(np.int64) + 3) % 7  # 1 January 1970 was a Thursday.
        return cls(steps_per_hour, dates, weekday, never, never, np.arange(days) == 0, unknown, unknown)

    @property
    def step_min(self) -> float:
        return 60.0 / self.steps_per_hour

    @property
    def steps_per_day(self) -> int:
        return 24 * self.steps_per_hour

    @property
    def steps(self) -> int:
        return len(self.dates) * self.steps_per_day

    @property
    def day_off(self) -> Flags:
        return (self.weekday >= 5) | self.holiday

    @property
    def year_days(self) -> NDArray[np.int64]:
        """Each day's index in a leap year."""
        months = self.dates.astype("datetime64[M]")
        return year_day(months.astype(int) % 12 + 1, (self.dates - months).astype(int) + 1)

    def schedule(self, name: str) -> Floats:
        return self.schedules[name.upper()]

    def per_step(self, daily: NDArray[np.generic]) -> NDArray[np.generic]:
        return np.repeat(daily, self.steps_per_day)

    def clock_hours(self) -> NDArray[np.int64]:
        """The hour on the clock, daylight saving included, in which each step starts."""
        standard = np.arange(self.steps) // self.steps_per_hour
        return np.asarray((standard + np.repeat(self.dst, self.steps_per_day)) % 24)

    def step_starts(self) -> NDArray[np.datetime64]:
        """When each step starts, in standard time."""
        minutes = (np.arange(self.steps_per_day) * int(self.step_min)).astype("timedelta64[m]")
        return np.asarray(self.dates[:, None] + minutes, "datetime64[s]").ravel()

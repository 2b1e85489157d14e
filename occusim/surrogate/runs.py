"""EnergyPlus runs of sampled houses in altered climates, carried out and stored as a study's runs are."""

import hashlib
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from occusim.energyplus.bundled import bundled_weather_files
from occusim.energyplus.document import ModelFile, add
from occusim.energyplus.jobs import Job
from occusim.energyplus.preparation import check_version, drop_reports
from occusim.energyplus.results import JOULES_PER_KWH
from occusim.energyplus.weather import Weather
from occusim.energyplus.worker import Host
from occusim.errors import InputError, OccusimError
from occusim.occupants.calendar import Floats
from occusim.occupants.scenario import Home
from occusim.study.pool import Pool, Task
from occusim.study.store import Record, open_store
from occusim.surrogate.climate import EPW_FIELDS, HOURS, KELVIN, Climate, epw_rows
from occusim.surrogate.houses import COLUMNS, template_of
from occusim.surrogate.schedules import STEPS_PER_HOUR, Schedules, fixed_schedules, household_schedules

FIXED = -1  # In place of a household's seed.
_HOUSES_PER_SITE = 8
_TRAINING, _VALIDATION = 1, 2  # Separate streams of random numbers.
_METER = "Heating:NaturalGas"


def sample_houses(count: int, random: np.random.Generator) -> pd.DataFrame:
    """Houses from older than the paper's to passive ones. Every second has a household, by its seed."""

    def even(low: float, high: float) -> Floats:
        return random.uniform(low, high, count)

    def logarithmic(low: float, high: float, share: Floats | None = None) -> Floats:
        return low * (high / low) ** (even(0, 1) if share is None else share)

    def mostly(values: Floats, *others: tuple[float, float]) -> Floats:
        draw = even(0, 1)
        return np.select([draw < limit for limit in np.cumsum([s for s, _ in others])], [v for _, v in others], values)

    area, era = logarithmic(15, 250), even(0, 1)

    def u_value(low: float, high: float) -> Floats:
        """Most parts are insulated alike; a third, as after a partial retrofit, on their own."""
        alike = np.abs(1 - np.abs(1 - era - even(-0.2, 0.2)))
        return logarithmic(low, high, np.where(even(0, 1) < 1 / 3, even(0, 1), np.abs(alike)))

    houses = {
        "heated_area": area,
        "wall_area": even(4, 14) * np.sqrt(area),
        "window_area": mostly(0.02 + 0.43 * even(0, 1) ** 2, (0.04, 0)) * area,
        "door_area": mostly(even(0.1, 1) ** 2, (0.2, 0)) * np.minimum(0.25 * area, 11),
        "roof_area": mostly(even(0.2, 2.1), (0.55, 1), (0.12, 0)) * area,
        "floor_area": mostly(even(0.2, 1.15), (0.55, 1), (0.12, 0)) * area,
        "wall_u": u_value(0.1, 2.2),
        "roof_u": u_value(0.08, 2.2),
        "floor_u": u_value(0.1, 2.2),
        "window_u": 0.7 + 6.2 * (np.log(u_value(1, np.e))),
        "door_u": u_value(0.8, 3.2),
        "boiler_efficiency": even(0.5, 1.0),
        "air_changes_per_h": u_value(0.15, 2.2),
        "orientation_deg": even(0, 360),
        "setpoint_c": even(16, 24),
        "people": np.ceil(even(0, 1) * np.minimum(area / 10, 6)),
        "lighting_w_m2": even(0, 5),
        "equipment_w_m2": even(0, 8),
        "ceiling_height_m": even(2.1, 3.1),
        "heavy": even(0, 1).round(),
    }
    seeds = np.where(np.arange(count) % 2, random.integers(2**31, size=count), FIXED)
    return pd.DataFrame(houses)[COLUMNS].round(4).assign(household=seeds)


@dataclass(frozen=True)
class Alteration:
    """A synthetic climate: a real file with another mean and swing of temperature, sun, wind and latitude.

    A `thorough` one also has other pressure, another sky, and rain in a share of its most humid hours.
    """

    mean_c: float
    seasons: float
    solar: float
    wind: float
    latitude_deg: float
    pressure: float = 1.0
    sky: float = 1.0
    rain_share: float = 0.0

    @classmethod
    def draw(cls, random: np.random.Generator, thorough: bool) -> "Alteration":
        spans = [
            (0, 19),
            (0.6, 1.4),
            (0.5, 1.1),
            (0.25, 1.3),
            (0, 16),
            *[(0.88, 1.02), (0.86, 1.05), (0, 0.14)] * thorough,
        ]
        return cls(*random.uniform(*np.transpose(spans)).tolist())

    def apply(self, weather: Weather) -> Weather:
        rows, header = epw_rows(weather.text), weather.text.split("\n", 8)[:8]
        old = {name: rows[position].to_numpy(float) for name, (position, _) in EPW_FIELDS.items()}
        smooth = pd.Series(np.tile(old["temp"], 3)).rolling(24 * 45, center=True).mean().to_numpy()[HOURS : 2 * HOURS]
        shift = self.mean_c - smooth.mean() + (self.seasons - 1) * (smooth - smooth.mean())
        new = {name: old[name] + shift for name in ("temp", "dew_point")}
        new |= {name: old[name] * self.solar for name in ("overall", "direct", "diffuse")}
        new["infrared"] = old["infrared"] * ((new["temp"] + KELVIN) / (old["temp"] + KELVIN)) ** 4 * self.sky
        new["wind"] = old["wind"] * self.wind
        for name, values in new.items():
            position, missing = EPW_FIELDS[name]
            rows[position] = np.where(old[name] < missing, values.round(1), old[name])
        if self.rain_share:
            dryness = pd.Series(old["temp"] - old["dew_point"]).rolling(5, center=True, min_periods=1).mean()
            rows.loc[dryness.rank(method="first", pct=True) < self.rain_share, EPW_FIELDS["rain_mm"][0]] = "2"
            rows[EPW_FIELDS["pressure"][0]] = (old["pressure"] * self.pressure).round()
        place = header[0].split(",")
        place[6] = f"{float(place[6]) + self.latitude_deg:.2f}"
        body = rows.dropna(axis=1, how="all").to_csv(header=False, index=False, lineterminator="\n")
        return Weather.of("\n".join([",".join(place), *header[1:], body]).encode(), weather.path)


@dataclass(frozen=True)
class Site:
    """Some houses in one climate."""

    houses: pd.DataFrame
    weather: Weather
    alteration: Alteration | None = None

    def altered_weather(self) -> Weather:
        return self.alteration.apply(self.weather) if self.alteration else self.weather

    def halves(self) -> Iterator[tuple[bool, np.ndarray, "Site"]]:
        """The houses with fixed schedules, then those with households: which they are, their rows, and their site."""
        for lived_in in (False, True):
            if (rows := (self.houses["household"].to_numpy() != FIXED) == lived_in).any():
                yield lived_in, rows, replace(self, houses=self.houses[rows])

    def schedules(self, climate: Climate) -> Iterator[Schedules]:
        lived_in = self.houses["household"] != FIXED
        fixed = fixed_schedules(self.houses[~lived_in])
        drawn = household_schedules(
            self.houses[lived_in], climate, Home(), self.houses["household"][lived_in].to_numpy()
        )
        return (next(drawn if has_household else fixed) for has_household in lived_in)


def _with_schedules(model: ModelFile, folder: Path, schedules: Schedules) -> ModelFile:
    """All gains become the equipment's, since the schedule gives their sum."""
    document = model.parse()
    rows = "".join(
        f"{setpoint:.3f},{gains:.1f}\n" for setpoint, gains in zip(*(s.tolist() for s in schedules[:2]), strict=True)
    )
    (folder / "household.csv").write_text(rows, encoding="ascii")
    for column, name in enumerate(("Household Setpoint", "Household Gains"), start=1):
        fields = {"file_name": "household.csv", "column_number": column, "rows_to_skip_at_top": 0}
        timing = {"minutes_per_item": 60 // STEPS_PER_HOUR, "adjust_schedule_for_daylight_savings": "No"}
        add(document, "Schedule:File", name, schedule_type_limits_name="Any Number", **fields, **timing)
    document["ThermostatSetpoint:SingleHeating"].first().setpoint_temperature_schedule_name = "Household Setpoint"
    document["People"].first().number_of_people = document["Lights"].first().watts_per_floor_area = 0
    equipment = document["ElectricEquipment"].first()
    equipment.schedule_name, equipment.design_level_calculation_method = "Household Gains", "EquipmentLevel"
    equipment.design_level, equipment.watts_per_floor_area = 1, ""
    return model.with_document(document)


def _simulate(host: Host, *, site: Site) -> Record:
    """The hourly heating of a site's one house."""
    weather = host.once("weather", (site.weather.sha256, site.alteration), site.altered_weather)
    folder, house = host.scratch / "house", site.houses.iloc[0]
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    model = ModelFile.of(template_of(house[COLUMNS].to_numpy()).text().encode(), Path("korean_house.idf"))
    check_version(model, host.version)
    if house["household"] != FIXED:
        climate = host.once("climate", weather.sha256, partial(Climate.read, weather))
        model = _with_schedules(model, folder, next(site.schedules(climate)))
    document = model.parse()
    drop_reports(document)
    (folder / "in.idf").write_bytes(model.with_document(document).text.encode())
    (folder / "in.epw").write_bytes(weather.text.encode())
    (trace,) = host.run([Job(folder, "in.idf", 366, (_METER,))])
    return Record(hourly=(trace.meters[_METER].reshape(HOURS, -1).sum(axis=1) / JOULES_PER_KWH).astype("<f4").tobytes())


def simulate_sites(
    sites: Sequence[Site], folder: Path, pool: Pool, progress: Callable[[float], None] = lambda _share: None
) -> list[Floats]:
    """Each site's heating in kWh, by [house, hour]. The runs are kept in `folder`, so a second call resumes."""
    prints = [
        hashlib.sha256(f"{site.houses.to_csv()}{site.weather.sha256}{site.alteration}".encode()).hexdigest()
        for site in sites
    ]
    with open_store(folder, write=True) as store:
        stored, done = store.fact("sites") or [], store.completed()
        if store.fact("cases") or any(old != new for old, new in zip(stored, prints, strict=False)):
            raise InputError(f"{folder} holds runs of other houses. Name a new folder.")
        store.set_fact("sites", max(stored, prints, key=len))
        wanted = [(number, row) for number, site in enumerate(sites) for row in range(len(site.houses))]

        def work() -> Iterator[tuple[tuple[int, int], Task]]:
            for number, row in (key for key in wanted if key not in done):
                yield (
                    (number, row),
                    partial(_simulate, site=replace(sites[number], houses=sites[number].houses.iloc[[row]])),
                )

        for count, ((number, row), record) in enumerate(pool.map(work()), start=len(done) + 1):
            if isinstance(record, OccusimError):
                raise record
            store.add_run(number, row, record)
            progress(count / len(wanted))
        heating: list[np.ndarray] = [np.empty((len(site.houses), HOURS), np.float32) for site in sites]
        for number, row, record in store.records(hourly=True):
            if number < len(sites):
                heating[number][row] = np.frombuffer(record.hourly, "<f4")
    return heating


def training_sites(houses: int, seed: int) -> list[Site]:
    """Houses in the engine's own weather files, three quarters of them altered. More houses only add sites."""
    stations = [Weather.read(path) for path in bundled_weather_files()]
    sites = []
    for number in range(-(-houses // _HOUSES_PER_SITE)):
        random = np.random.default_rng([seed, _TRAINING, number])
        turn = number // len(stations) % 4
        alteration = Alteration.draw(random, thorough=turn == 3) if turn else None
        sites.append(Site(sample_houses(_HOUSES_PER_SITE, random), stations[number % len(stations)], alteration))
    return sites


def fresh_sites(houses: int, seed: int, weathers: Sequence[Weather]) -> list[Site]:
    """Houses that no training set has, whatever its seed, shared between the weather files in pairs."""
    table = sample_houses(houses, np.random.default_rng([seed, _VALIDATION, 0]))
    shares = (table[table.index // 2 % len(weathers) == number] for number in range(len(weathers)))
    return [Site(rows, weather) for rows, weather in zip(shares, weathers, strict=True) if len(rows)]

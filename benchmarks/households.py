"""Generating households, beside richardsonpy, on one core. Run: python benchmarks/households.py [--stream N]

Needs `pip install ".[benchmark]"`. All figures are for a three-person household-year at 10 minutes,
through the public API, with set-up and the labelled table included and the kernel already loaded.
"""

import argparse
import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from richardsonpy.classes.electric_load import ElectricLoad
from richardsonpy.classes.occupancy import Occupancy
from richardsonpy.functions.change_resolution import change_resolution
from richardsonpy.functions.load_radiation import get_rad_from_try_path

import occusim
from occusim.energyplus.library import bundled_package

HOME = occusim.Home(size=3)


def milliseconds_each(function, count, repeats=3):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        function()
        times.append(time.perf_counter() - started)
    return 1000 * min(times) / count


def ours(count, **options):
    return milliseconds_each(occusim.Households(count, home=HOME, **options).table, count)


def command(*arguments):
    """The wall time and the peak memory of a command, with its workers."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "occusim", *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children())))
        time.sleep(0.05)
    assert process.returncode == 0
    return f"{time.perf_counter() - started:.1f} s, {peak / 1e6:.0f} MB"


def compare():
    occusim.Households(1).table()
    direct, diffuse = (change_resolution(values, 3600, 600) for values in get_rad_from_try_path())
    presence = milliseconds_each(lambda: [Occupancy(3) for _ in range(20)], 20)
    loads = milliseconds_each(lambda: ElectricLoad(Occupancy(3).occupancy, 3, direct, diffuse, timestep=600), 1, 2)
    print("| Per household-year | Households | occusim, ms | richardsonpy, ms | Times faster |\n|---|---|---|---|---|")
    for label, peer, options, counts in (
        ("People awake at home", presence, {"quantities": ["awake"]}, (1, 100, 1000)),
        ("All 13 series, with lighting and appliances", loads, {}, (1, 100, 500)),
    ):
        for count in counts:
            own = ours(count, **options)
            print(f"| {label} | {count:,} | {own:.2f} | {peer:,.1f} | {peer / own:,.0f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stream", type=int, metavar="N", help="only stream N hourly households to Parquet")
    stream = parser.parse_args().stream
    with tempfile.TemporaryDirectory() as scratch:
        if stream:
            path = Path(scratch) / "households.parquet"
            used = command("households", stream, "--step-min", 60, "--out", path)
            print(f"{stream:,} households: {used} of memory, {path.stat().st_size / 1e9:.1f} GB on disk")
            sys.exit()
        compare()
        models, weather = bundled_package() / "data" / "model", occusim.bundled_weather()
        for index, (name, *options) in enumerate(
            (
                ("RefBldgSmallOffice",),
                ("RefBldgSmallOffice", "--scenario", "office"),
                ("RefBldgHospital",),
                ("RefBldgHospital", "--inline"),
                ("ASHRAE901_Hospital",),
                ("ASHRAE901_ApartmentHighRise", "--scenario", "home"),
            )
        ):
            idf, out = next(models.glob(f"{name}*")), Path(scratch) / str(index)
            print(
                f"occusim schedules {name} {' '.join(options)}:",
                command("schedules", idf, "--weather", weather, "--out", out, *options),
            )

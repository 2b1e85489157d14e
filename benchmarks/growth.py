"""Commands that read tables, at a usual size and at ten times that. Run: python benchmarks/growth.py [NAME...]

The tables are synthetic. The Python call is timed the second time, without imports and with no report.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import occusim

RANDOM, WEATHER = np.random.default_rng(0), occusim.bundled_weather()


def log(rows):
    times = pd.date_range("2001-01-01", periods=rows, freq="10min", name="time")
    room = RANDOM.uniform(16, 28, rows)
    warm, present = room + RANDOM.logistic(size=rows), (times.hour // 8 == 1) * (RANDOM.random(rows) < 0.9)
    columns = {
        "Ta": room,
        "window": (warm > 25) * 1,
        "People": present * 1,
        "slider": np.clip(31 - warm, 0, 18).round(),
    }
    return pd.DataFrame(columns | {"person": np.arange(rows) // 100}, times).round(2)


def meters(rows):
    return occusim.generate_appliances("refit-house-20", days=rows // 1440, step_min=1).round(1)


def series(rows):
    times = pd.date_range("2001-01-01", periods=rows, freq="15min", name="time")
    return pd.DataFrame({"kWh": RANDOM.uniform(0, 2, rows).round(3)}, times)


def houses(rows):
    areas = {"Heated area": (40, 90), "Wall area": (60, 90), "Window area": (5, 12)}
    return pd.DataFrame({name: RANDOM.uniform(*span, rows).round(1) for name, span in areas.items()} | {"Year": 1985})


# The usual number of rows, the table, the command's words after the file, and the same in Python.
JOBS = {
    "train presence": (
        50_000,
        log,
        ["--time", "time", "--count", "People"],
        lambda f: occusim.train_presence(f, time="time", count="People"),
    ),
    "train behaviour": (
        10_000,
        log,
        ["--target", "window", "--time", "time", "--methods", "logistic"],
        lambda f: occusim.train_behaviour(f, "window", time="time", methods=["logistic"]),
    ),
    "train comfort": (
        1000,
        log,
        ["--vote", "slider", "--person", "person", "--time", "time", "--methods", "pooled"],
        lambda f: occusim.train_comfort(f, vote="slider", person="person", time="time", methods=["pooled"]),
    ),
    "mine": (300_000, meters, ["--time", "time"], lambda f: occusim.mine(f, "time")),
    "validate": (35_040, series, ["table.csv"], lambda f: occusim.validate(f, f)),
    "surrogate predict": (20_000, houses, ["--weather", WEATHER], lambda f: occusim.predict_heating(f, WEATHER)),
}


def command(words, folder):
    """Seconds, and the most memory in MB."""
    started, most, quiet = time.perf_counter(), 0, {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen([sys.executable, "-m", "occusim", *words], cwd=folder, **quiet)
    while process.poll() is None:
        most = max(most, process.memory_info().rss)
        time.sleep(0.02)
    assert process.returncode == 0, words
    return time.perf_counter() - started, most / 2**20


def call(function, path):
    started = time.perf_counter()
    function(path)
    return time.perf_counter() - started


if __name__ == "__main__":
    print("| Command | Rows | Command, s | Memory, MB | Python call, s |\n|---|---|---|---|---|")
    for name in sys.argv[1:] or JOBS:
        usual, table, options, function = JOBS[name]
        figures = []
        for rows in (usual, 10 * usual):
            with tempfile.TemporaryDirectory() as folder:
                table(rows).to_csv(path := Path(folder) / "table.csv", index=table is not houses)
                if rows == usual:
                    function(path)
                figures.append(
                    (rows, *command([*name.split(), path, *options, "--out", "out"], folder), call(function, path))
                )
        cells = [
            " → ".join(format(value, form) for value in pair)
            for pair, form in zip(zip(*figures, strict=True), (",", ".1f", ",.0f", ".2f"), strict=True)
        ]
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)

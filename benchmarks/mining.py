"""Mining beside mlxtend's own pipeline. Run: python benchmarks/mining.py [REFIT_House2_1min.csv.gz]

The table is a synthetic year of 35 hourly columns: 29 appliances that share the day's rhythm, and 6 conditions.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from mlxtend.frequent_patterns import apriori, association_rules

import occusim


def synthetic_year(seed=0):
    random, hours = np.random.default_rng(seed), pd.date_range("2023", periods=8760, freq="h", name="time")
    busy = (0.4 + 1.6 * np.sin(np.pi * hours.hour.to_numpy() / 24) ** 4) * random.uniform(0.5, 1.5, 8760)
    on = random.random((8760, 29)) < np.outer(busy, random.uniform(0.03, 0.21, 29))
    loads = pd.DataFrame(on * random.uniform(100, 900, on.shape), hours).add_prefix("load ")
    return loads.join(pd.DataFrame(random.normal(size=(8760, 6)).cumsum(axis=0), hours).add_prefix("temperature "))


def best_of(function, repeats=3):
    times = []
    for _ in range(repeats):
        started, result = time.perf_counter(), function()
        times.append(time.perf_counter() - started)
    return min(times), result


def command(path, time_column):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [sys.executable, "-m", "occusim", "mine", path, "--time", time_column, "--out", folder],
            check=True,
            capture_output=True,
        )


if __name__ == "__main__":
    year = synthetic_year()
    above = year.iloc[:, 29:] > year.iloc[:, 29:].median()
    items = pd.concat([year.iloc[:, :29] > 0, above, (~above).add_suffix(" low")], axis=1)
    print(
        "| Items in a rule | Rules | occusim, s | mlxtend, s | Ratio | Its low-memory mode, s | Ratio |\n"
        + "|---" * 7
        + "|"
    )
    for size in (3, 4):
        ours_s, ours = best_of(
            lambda n=size: occusim.association_rules(items, min_support=0.005, min_confidence=0.1, max_items=n)
        )
        cells = []
        for low in (False, True):
            seconds, theirs = best_of(
                lambda n=size, low=low: association_rules(
                    apriori(items, 0.005, True, n, low_memory=low), min_threshold=0.1
                ),
                1,
            )
            assert abs(len(theirs) - len(ours)) < 0.002 * len(ours)  # Rules exactly on a threshold may round away.
            cells.append(f"{seconds:.2f} | {seconds / ours_s:.1f}")
        print(f"| {size} | {len(ours):,} | {ours_s:.2f} | {' | '.join(cells)} |", flush=True)
    print(f"\n`mine` on that year, with the test for chance: {best_of(lambda: occusim.mine(year, 'time'))[0]:.1f} s")
    with tempfile.TemporaryDirectory() as scratch:
        year.to_csv(path := Path(scratch) / "year.csv")
        print(f"The command, from its CSV to the report: {best_of(lambda: command(path, 'time'))[0]:.1f} s")
    for path in sys.argv[1:]:
        print(f"The command on {Path(path).name}: {best_of(lambda path=path: command(path, 'Time'))[0]:.1f} s")

"""What a study's design saves, and its memory and disk. Run: python benchmarks/study_precision.py FOLDER

One study of 1,000 households insulates the Korean house. Its batches are independent, so blocks of them are
repeated studies, each judged against the households outside it. Independent sampling draws the same number of runs
at random from the whole, with other households for each design.
"""

import os
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
from scipy import stats

import occusim

HOUSEHOLDS = 1000


def watch(share, scratch, peaks):
    while True:
        with suppress(psutil.Error, OSError):
            me = psutil.Process()
            sizes = (
                me.memory_info().rss,
                max((child.memory_info().rss for child in me.children()), default=0),
                sum(path.stat().st_size for path in scratch.rglob("*")),
            )
            for runs, peak in peaks.items():
                if 0 < 2 * HOUSEHOLDS * share[0] <= runs:
                    peak[:] = np.maximum(peak, sizes)
        time.sleep(0.5) if share[0] < 1 else sys.exit()


def run(folder):
    insulated = {"wall_u": 0.24, "roof_u": 0.15, "floor_u": 0.24, "window_u": 1.5}
    study = occusim.Study(
        model="korean-house",
        weather=occusim.bundled_weather(),
        scenarios="home",
        variants={"insulated": insulated},
        runs=HOUSEHOLDS,
    )
    share, peaks = [0.0], {200: np.zeros(3), 2000: np.zeros(3)}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TMPDIR"] = tempfile.tempdir = scratch
        threading.Thread(target=watch, args=(share, Path(scratch), peaks), daemon=True).start()
        result = occusim.run_study(study, folder, progress=lambda done: share.__setitem__(0, done))
    print("| Peak within the first | Main process, MB | Largest worker, MB | Scratch files, MB |\n|---|---|---|---|")
    for runs, peak in peaks.items():
        print(f"| {runs:,} runs | " + " | ".join(f"{size / 1e6:.0f}" for size in peak) + " |")
    return result


def part(result, households):
    return replace(result, runs=result.runs[result.runs["household"].isin(households)])


def compare(result, size):
    everyone, random = np.arange(1, HOUSEHOLDS + 1), np.random.default_rng(0)
    blocks = everyone[: HOUSEHOLDS // size * size].reshape(-1, size)
    before, after = (result.values(case).to_numpy() for case in (1, 2))
    for label, estimate, samples in (
        ("Mean heating", lambda study: study.mean(), [before]),
        ("Saving", lambda study: study.saving(2), [before, after]),
    ):
        found = [estimate(part(result, block)) for block in blocks]
        others = [estimate(part(result, np.setdiff1d(everyone, block))).mean for block in blocks]
        covered = sum(each.low <= other <= each.high for each, other in zip(found, others, strict=True))
        variance = sum(random.choice(values, (2000, size)).var(axis=1, ddof=1) for values in samples) / size
        independent = stats.t.ppf(0.975, len(samples) * (size - 1)) * np.sqrt(variance.mean())
        ours = np.sqrt(np.mean([(each.high - each.mean) ** 2 for each in found]))
        widths = f"±{ours:.0f} | ±{independent:.0f} | {(independent / ours) ** 2:.1f}"
        print(f"| {label} | {size} | {widths} | {covered} of {len(blocks)} |")


if __name__ == "__main__":
    reference = run(sys.argv[1])
    print("\n| Estimate | Households | Ours, kWh | Independent, kWh | Ratio of runs | Covered |\n" + "|---" * 6 + "|")
    for households in (16, 24, 32, 64):
        compare(reference, households)

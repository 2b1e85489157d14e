"""Small commands on first use, in this order from empty caches, and again. Run: python benchmarks/first_use.py"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMANDS = (
    "template Chicago --out site{}.epw",
    "template korean-house --out house{}.idf",
    "inspect house1.idf",
    "models --out models{}",
    "demo --out demo{}",
    "households 10 --out homes{}.parquet",
    "schedules house1.idf --weather site1.epw --scenario home --out schedules{}",
    "study house1.idf --weather site1.epw --scenario home --runs 16 --out study{}",
    "replay study1 c1-h1 --out replay{}",
    "surrogate train study1 --out surrogate{}",
    "surrogate predict houses.csv --weather site1.epw --out months{}",
    "surrogate predict houses.csv --weather site1.epw --hourly --out hours{}",
    "surrogate validate --houses 4 --weather site1.epw --out check{}",
    "fmu export --out home{}.fmu",
    "fmu attach house1.idf --weather site1.epw --scenario home --out attached{}",
    "survey votes.sqlite --add Ana=Room --export votes{}.csv",
)


def seconds(words, folder):
    caches = {"NUMBA_CACHE_DIR": str(folder / "numba"), "XDG_CACHE_HOME": str(folder / "cache")}
    command, started = [sys.executable, "-m", "occusim", *words], time.perf_counter()
    finished = subprocess.run(command, cwd=folder, env=os.environ | caches, capture_output=True, text=True)
    assert finished.returncode == 0 or "report.html" in finished.stdout, finished.stderr  # A verdict may fail.
    return time.perf_counter() - started


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / "houses.csv").write_text("Heated area,Wall area,Window area,Year\n60,70,9,1985\n")
        print("| Command | First use, s | Again, s |\n|---|---|---|")
        for line in COMMANDS:
            first, again = (seconds(line.format(number).split(), Path(scratch)) for number in (1, 2))
            print(f"| `{line.partition(' --out')[0]}` | {first:.1f} | {again:.1f} |", flush=True)

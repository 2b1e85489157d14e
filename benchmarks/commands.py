"""What the commands and their Python calls take, with a warm cache. Run: python benchmarks/commands.py"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import occusim
from occusim.energyplus.library import bundled_package

MODELS, WEATHER = bundled_package() / "data" / "model", occusim.bundled_weather()
RUNS = {
    "one-zone house, as-modelled": (occusim.template_path("korean-house"), "as-modelled"),
    "family house, home": (occusim.template_path("family-house"), "home"),
    "medium office, office": (MODELS / "RefBldgMediumOfficeNew2004_Chicago.idf", "office"),
    "mid-rise apartment, home": (MODELS / "RefBldgMidriseApartmentNew2004_Chicago.idf", "home"),
}


def timed(function, *arguments, **options):
    started = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - started


def command(*arguments):
    program = Path(sys.executable).with_name("occusim")
    return subprocess.run([program, *map(str, arguments)], capture_output=True, check=True).stdout


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        command("demo", "--out", Path(scratch) / "warm-up")
        print(f"occusim --help: {min(timed(command, '--help')[1] for _ in range(5)):.2f} s")
        print(f"occusim inspect, hospital: {timed(command, 'inspect', next(MODELS.glob('RefBldgHospital*')))[1]:.2f} s")
        print("| A year of | Longer simulation, s | The command adds, s | `occusim.run` with no files adds, s |")
        print("|---|---|---|---|")
        for name, (idf, scenario) in RUNS.items():
            options = ("--weather", WEATHER, "--scenario", scenario, "--out", Path(scratch) / name, "--json")
            output, wall_s = timed(command, "run", idf, *options)
            longer_s = max(json.loads(output)[run]["simulation_s"] for run in ("baseline", "occupants"))
            result, call_s = timed(occusim.run, idf, WEATHER, scenario=scenario)
            call_s -= max(result.baseline.simulation_s, result.occupants.simulation_s)
            print(f"| {name} | {longer_s:.1f} | {wall_s - longer_s:.1f} | {call_s:.1f} |", flush=True)

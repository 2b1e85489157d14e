"""Every benchmark in turn, each beside its peer. It takes over an hour on two cores."""

import argparse
import subprocess
import sys
from pathlib import Path


def arguments_by_script(data, out):
    ashrae = data / "comfort" / "db_measurements_v2.1.0.csv.gz"
    return {
        "engine_overhead": [],
        "commands": [],
        "first_use": [],
        "growth": [],
        "households": [],
        "learned_models": [ashrae],
        "ashrae_heater": [ashrae],
        "fmus": [],
        "study_throughput": [],
        "study_precision": [out / "study"],
        "surrogate": [data, out / "surrogate"],
        "comfort": [data / "comfort"],
        "mining": [data / "appliances" / "REFIT_House2_1min.csv.gz"],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of field data, as for OCCUSIM_DATA")
    parser.add_argument("out", type=Path, help="where EnergyPlus runs are kept")
    parser.add_argument("only", nargs="*", help="names of benchmarks; all by default")
    options = parser.parse_args()
    scripts, failed = arguments_by_script(options.data, options.out), []
    if unknown := set(options.only) - set(scripts):
        parser.error(f"no benchmark is called {', '.join(unknown)}. Choose from {', '.join(scripts)}.")
    for name in options.only or scripts:
        print(f"\n## {name}\n", flush=True)
        if subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py"), *scripts[name]]).returncode:
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)

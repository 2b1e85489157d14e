"""An FMU's step beside PythonFMU's, in one C host, and the time to export. Run on Linux: python benchmarks/fmus.py

Both FMUs hold the same pair of classifiers, fitted to synthetic data, and evaluate one of them in each step.
"""

import os
import pickle
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import idfkit
from commands import MODELS, WEATHER, command, timed
from learned_models import ESTIMATORS, SENSORS, fitted_pair
from pythonfmu import FmuBuilder

import occusim

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from fmi_support import c_host_command

PEER = """
import pickle, pathlib, numpy
from pythonfmu import Fmi2Causality, Fmi2Slave, Real

class Peer(Fmi2Slave):
    def __init__(self, **options):
        super().__init__(**options)
        self.models = pickle.loads(pathlib.Path(self.resources, "models.pickle").read_bytes())
        self.random, self.on = numpy.random.default_rng(0), 0.0
        for name in ("temp_air", "temp_outdoor", "humidity"):
            setattr(self, name, 20.0)
            self.register_variable(Real(name, causality=Fmi2Causality.input))
        self.register_variable(Real("on", causality=Fmi2Causality.output))

    def do_step(self, time, step):
        inputs = numpy.array([[self.temp_air, self.temp_outdoor, self.humidity]])
        if self.random.random() < self.models[int(self.on)].predict_proba(inputs)[0, 1]:
            self.on = 1 - self.on
        return True
"""


def microseconds(path, steps, **environment):
    finished = subprocess.run(c_host_command(path, steps), capture_output=True, env=os.environ | environment)
    return float(finished.stderr.split()[0]) / 1000


def steps(folder):
    house = idfkit.load_idf(str(occusim.template_path("korean-house")))
    house["People"].first().number_of_people_schedule_name, house["People"].first().number_of_people = "Always", 1
    someone = occusim.Scenario(offices=[occusim.Office(zones=["House"], presence="as-modelled")])
    python = {
        "LD_PRELOAD": str(Path(*sysconfig.get_config_vars("LIBDIR", "LDLIBRARY"))),
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    print("| A step of | occusim, µs | PythonFMU, µs | Ratio |\n|---|---|---|---|")
    for index, (name, estimator) in enumerate(ESTIMATORS.items()):
        models = fitted_pair(estimator)
        model = occusim.import_model(*models, device="heater", inputs=list(SENSORS), step_min=10, check_direction=False)
        ours = occusim.export_fmu(folder / f"ours{index}.fmu", scenario=someone, model=model, idf=house).fmu
        (folder / "models.pickle").write_bytes(pickle.dumps(models))
        (folder / "peer.py").write_text(PEER)
        peer = FmuBuilder.build_FMU(folder / "peer.py", folder / f"peer{index}.fmu", [folder / "models.pickle"])
        own, other = microseconds(ours, 52_560), microseconds(peer, 10_000, **python)
        print(f"| {name} | {own:.2f} | {other:.0f} | {other / own:.0f} |", flush=True)


def exports(folder):
    command("fmu", "export", "--platform", "all", "--out", folder / "warm.fmu")
    for seed, platform in enumerate(("linux", "windows", "macos"), start=time.time_ns() % 10**9):
        options = "--platform", platform, "--seed", seed, "--out", folder / f"{platform}.fmu"
        _, call_s = timed(occusim.export_fmu, folder / f"call-{platform}.fmu", platforms=platform, seed=seed + 3)
        print(f"Export for {platform}: {timed(command, 'fmu', 'export', *options)[1]:.1f} s; in Python {call_s:.1f} s")
    options = "--weather", WEATHER, "--scenario", "home", "--out", folder / "attached"
    print(
        f"Attach, mid-rise: {timed(command, 'fmu', 'attach', next(MODELS.glob('RefBldgMidrise*')), *options)[1]:.1f} s"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        steps(Path(scratch))
        exports(Path(scratch))

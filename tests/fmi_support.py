"""Hosts for FMUs: FMPy step by step, and a C program."""

import ctypes
import subprocess
import sys
from pathlib import Path

import fmpy
import numpy as np


class Hosted:
    """An instance in FMPy, of any FMI version."""

    def __init__(self, path, start_s=0.0, **parameters):
        self.description, self.log = fmpy.read_model_description(str(path)), []
        folder = path.with_suffix("")
        if not folder.exists():
            fmpy.extract(str(path), str(folder))
        self.version = int(self.description.fmiVersion[0])
        self.fmu = fmpy.instantiate_fmu(str(folder), self.description)
        if self.version == 1:  # FMPy declares that these return a string, and so crashes on any status but OK.
            for name in ("fmi1InitializeSlave", "fmi1DoStep"):
                self.fmu._functions[name].restype = ctypes.c_int
        self.references = {v.name: v.valueReference for v in self.description.modelVariables}
        self.inputs, self.outputs = (
            [v.name for v in self.description.modelVariables if v.causality == kind] for kind in ("input", "output")
        )
        self.real = "Float64" if self.version == 3 else "Real"
        self.start(start_s, **parameters)

    def start(self, start_s=0.0, **parameters):
        self.time = start_s
        self.set("Int32" if self.version == 3 else "Integer", parameters)
        if self.version == 1:
            return self.fmu.initialize(tStart=start_s)
        if self.version == 2:
            self.fmu.setupExperiment(startTime=start_s)
        self.fmu.enterInitializationMode(**({"startTime": start_s} if self.version == 3 else {}))
        self.fmu.exitInitializationMode()

    def set(self, kind, values):
        getattr(self.fmu, f"set{kind}")([self.references[name] for name in values], list(values.values()))

    def read(self):
        return getattr(self.fmu, f"get{self.real}")([self.references[name] for name in self.outputs])

    def step(self, step_s=600.0, **inputs):
        self.set(self.real, inputs)
        self.fmu.doStep(self.time, step_s)
        self.time += step_s
        return self.read()

    def run(self, readings, steps, first=0):
        rows = range(first, first + steps)
        return np.array([self.step(**{name: readings[name][row] for name in self.inputs}) for row in rows])


def c_host_command(path, steps, target="x86_64-linux-gnu"):
    """Build the C host beside an FMI 2.0 FMU, and give the command that runs it."""
    windows, folder = "windows" in target, path.with_suffix("")
    fmpy.extract(str(path), str(folder))
    program, source = folder / ("host.exe" if windows else "host"), Path(__file__).with_name("fmi_host.c")
    subprocess.run(
        [sys.executable, "-m", "ziglang", "cc", "-target", target, "-O2", "-s", source, "-o", program], check=True
    )
    description = fmpy.read_model_description(str(path))
    inputs, outputs = (
        [v.valueReference for v in description.modelVariables if v.causality == kind] for kind in ("input", "output")
    )
    library = next((folder / "binaries").glob("win64/*.dll" if windows else "linux64/*.so"))
    arguments = [description.guid, (folder / "resources").as_uri(), steps, len(inputs), *inputs, *outputs]
    return [str(part) for part in (program, library, *arguments)]

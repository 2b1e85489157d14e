"""Exported FMUs, in real hosts."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from fmi_support import Hosted, c_host_command
from fmpy.validation import validate_fmu
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from support import cli, cli_json

import occusim
from occusim.fmi.generic import generic_plan
from occusim.learn.methods import METHODS
from occusim.models.model import Rule
from occusim.models.predictors import Feature
from occusim.occupants.calendar import Calendar
from occusim.occupants.scenario import load_scenario

ROOT, YEAR, VERSIONS = Path(__file__).parents[1], 365 * 144, (1, 2, 3)
DAY, SEASON = (-np.cos(2 * np.pi * np.arange(YEAR) / period) for period in (144, YEAR))
READINGS = {
    "temp_outdoor": 12 + 14 * SEASON + 4 * DAY,
    "temp_air": 23 + 5 * SEASON + 2 * DAY,
    "temp_radiant": 23 + 5 * SEASON + DAY,
    "humidity": 50 + 10 * DAY,
    "rain": 1.0 * (np.arange(YEAR) % 1000 < 50),
    "sun_direct": 200 * DAY.clip(0),
    "daylight": 900 * DAY.clip(0),
}
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


@pytest.fixture(scope="module")
def homes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("homes")
    return {fmi: occusim.export_fmu(folder / f"home{fmi}.fmu", fmi=fmi).fmu for fmi in VERSIONS}


def in_python(scenario, names, seed, calendar=None):
    plan, offered = generic_plan(load_scenario(scenario), calendar or Calendar.regular(days=3 * 365))
    # The FMU's calendar is three years long; the first of them is compared.
    values = plan.simulate(seed, {name: np.tile(series, 3) for name, series in READINGS.items()})[0][:YEAR]
    columns = {offered[output.name][0]: index for index, output in enumerate(plan.outputs) if output.name in offered}
    return values[:, [columns[name] for name in names]]


def every_family():
    """A learned model of each family, beside the published logistic, sigmoid, table and Weibull ones."""
    random = np.random.default_rng(0)
    x = random.uniform((15, -2), (32, 2), (300, 2))
    warm = x[:, 0] + random.logistic(size=300) > 24

    def imported(estimator, device, y):
        return occusim.import_model(
            estimator.fit(x, y), device=device, inputs=["temp_air", "pmv"], check_direction=False
        )

    svm = METHODS["svm"].fit(x, warm, None, 0, C=1, gamma=0.02).predictor([Feature(input="set"), Feature(input="pmv")])
    office = occusim.Office(
        heater=imported(MLPClassifier((8, 8), solver="lbfgs", random_state=0), "heater", ~warm),
        fan=imported(RandomForestClassifier(10, random_state=0), "fan", warm),
        door=imported(GaussianNB(), "door", warm),
        cooling=occusim.Model(
            name="svm", device="cooling", rules=[Rule(kind="state", action="on", step_min=60, predictor=svm)]
        ),
    )
    return occusim.Scenario(offices=[office])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("fmi", VERSIONS)
@pytest.mark.parametrize("kind", ["home", "office"])
def test_a_year_equals_the_python_api(homes, tmp_path, kind, fmi):
    scenario = "home" if kind == "home" else every_family()
    path = homes[fmi] if kind == "home" else occusim.export_fmu(tmp_path / "o.fmu", scenario=scenario, fmi=fmi).fmu
    assert validate_fmu(str(path)) == []
    host = Hosted(path, seed=7)
    found = host.run(READINGS, YEAR)
    assert (found.std(axis=0) > 0).all()
    np.testing.assert_allclose(found, in_python(scenario, host.outputs, 7), rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize("scenario", ["home", "office"])
def test_the_calendar_is_a_parameter(tmp_path, scenario):
    host = Hosted(
        occusim.export_fmu(tmp_path / "o.fmu", scenario=scenario).fmu, first_weekday=2, dst_first_day=9, dst_last_day=5
    )
    calendar, days = Calendar.regular(days=3 * 365), np.arange(3 * 365)
    calendar = replace(calendar, weekday=(2 + days) % 7, dst=~np.isin(days % 365 + 1, (6, 7, 8)))
    expected = in_python(scenario, host.outputs, 0, calendar)[:3000]
    np.testing.assert_allclose(host.run(READINGS, 3000), expected, rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize("fmi", VERSIONS)
def test_fifty_instances_and_a_reset_one_do_not_affect_each_other(homes, fmi):
    hosts = [Hosted(homes[fmi], seed=index % 25) for index in range(50)]
    together = np.concatenate([[host.run(READINGS, 1, row) for host in hosts] for row in range(200)], axis=1)
    assert (together[:25] == together[25:]).all() and len(np.unique(together, axis=0)) == 25
    hosts[0].fmu.reset()
    hosts[0].start(seed=3)
    assert (hosts[0].run(READINGS, 200) == together[3]).all()


@pytest.mark.parametrize("fmi", [2, 3])
def test_a_saved_state_repeats_the_future(homes, fmi):
    first, second, word = Hosted(homes[fmi]), Hosted(homes[fmi], seed=9), "state" if fmi == 2 else "State"
    first.run(READINGS, 500)
    saved = getattr(first.fmu, f"serializeFMU{word}")(getattr(first.fmu, f"getFMU{word}")())
    restored = (second.fmu.deSerializeFMUstate if fmi == 2 else second.fmu.deserializeFMUState)(saved)
    getattr(second.fmu, f"setFMU{word}")(restored)
    second.time = first.time
    assert (first.run(READINGS, 500, 500) == second.run(READINGS, 500, 500)).all()


@settings(max_examples=20, deadline=None, derandomize=True)
@given(start=st.floats(0, 3e7), steps=st.lists(st.floats(0.1, 3e5), min_size=1, max_size=20))
def test_presence_is_the_same_for_any_start_and_steps(homes, start, steps):
    pieces, whole = Hosted(homes[2], start), Hosted(homes[2])
    whole.step(start)
    column = whole.outputs.index("people")
    mean = np.average([pieces.step(step)[column] for step in steps], weights=steps)
    assert whole.step(sum(steps))[column] == pytest.approx(mean, abs=1e-4)


@pytest.mark.parametrize("fmi", VERSIONS)
def test_illegal_calls_log_a_reason_and_fail(homes, fmi, capfd):
    host = Hosted(homes[fmi])
    for call, reason in (
        (lambda: host.step(temp_air=float("nan")), "NaN"),
        (lambda: host.step(people=1.0), "No input"),
        (lambda: host.step(-1.0), "not possible"),
        (lambda: host.step(1e9), "end of the calendar"),
        (lambda: host.fmu.doStep(50.0, 600.0), "where the last one ended"),
        (lambda: host.start(seed=1), "Setting a parameter is not allowed"),
        (lambda: Hosted(homes[fmi], first_weekday=7), "from 0 to 6"),
        (lambda: Hosted(homes[fmi], -1.0), "start time"),
    ):
        with pytest.raises(Exception, match=r"status 3"):
            call()
        assert reason in "".join(capfd.readouterr())


_IN_PYFMI = """
import json, sys, pyfmi
fmu = pyfmi.load_fmu(sys.argv[1])
fmu.set("seed", 7)
fmu.initialize()
rows = []
for row in range(1000):
    fmu.set("temp_air", 15 + row / 50)
    assert fmu.do_step(600.0 * row, 600.0) == 0
    rows.append([float(fmu.get(name)[0]) for name in sys.argv[2:]])
print(json.dumps(rows))
"""


@pytest.fixture
def pyfmi():
    return os.environ.get("OCCUSIM_PYFMI") or pytest.skip("set OCCUSIM_PYFMI to a Python that has PyFMI")


@pytest.mark.parametrize("fmi", [1, 2])  # PyFMI 2.21 cannot load an FMI 3.0 co-simulation FMU.
def test_pyfmi_agrees_with_fmpy(homes, pyfmi, tmp_path, fmi):
    host = Hosted(homes[fmi], seed=7)
    printed = subprocess.check_output([pyfmi, "-c", _IN_PYFMI, homes[fmi], *host.outputs], cwd=tmp_path)
    assert json.loads(printed.splitlines()[-1]) == [host.step(temp_air=15 + row / 50) for row in range(1000)]


def test_the_pyfmi_example(pyfmi, tmp_path):
    cli_json("fmu", "export", "--scenario", ROOT / "fmus" / "thermostat.toml", "--out", tmp_path / "thermostat.fmu")
    printed = subprocess.check_output([pyfmi, ROOT / "examples" / "pyfmi" / "room.py", "thermostat.fmu"], cwd=tmp_path)
    # 100 W/K and a mean of 0 °C outdoors take 744 kWh in January at 10 °C indoors, and 1,860 kWh at 25 °C.
    assert 500 < float(re.search(rb"(\d+) kWh", printed)[1]) < 1860


@on_linux
@pytest.mark.slow
def test_the_library_needs_only_libc_and_is_clean_and_the_same_on_windows(tmp_path):
    path = occusim.export_fmu(tmp_path / "all.fmu", platforms="all").fmu
    assert sum(name.startswith("binaries/") for name in zipfile.ZipFile(path).namelist()) == 3
    command = c_host_command(path, YEAR)
    linked = subprocess.check_output([program("readelf"), "-dsW", command[1]], text=True)
    assert set(re.findall(r"NEEDED.*\[(\w+)", linked)) <= {"libc", "libm"}
    assert not re.findall(r"GLOBAL +DEFAULT +UND \w+$", linked, re.MULTILINE)  # Every import has a glibc version.
    checks = ["-q", "--error-exitcode=99", "--leak-check=full"]
    linux = np.array(subprocess.check_output([program("valgrind"), *checks, *command]).split(), float)
    environment = os.environ | {"WINEPREFIX": str(tmp_path / "wine"), "WINEDEBUG": "-all"}
    in_wine = [program("wine"), *c_host_command(path, YEAR, "x86_64-windows-gnu")]
    windows = np.array(subprocess.check_output(in_wine, env=environment).split(), float)
    print(np.abs(windows - linux).max())
    assert len(linux) > 500 and windows == pytest.approx(linux, rel=1e-9, abs=1e-9)


def test_one_model_with_an_awkward_name(tmp_path):
    name = '"Zoé\'s" <b> & 창 */\x01'
    occusim.published_model("rijal-2007-windows").model_copy(update={"name": name}).save(tmp_path / "m.json")
    out = tmp_path / "1 Zoé's & 창.fmu"
    made = cli_json("fmu", "export", "--model", tmp_path / "m.json", "--fmi", 1, "--out", out)
    assert made["outputs"] == ["temp_comfort", "people", "awake", "activity_w", "window_open"]
    assert validate_fmu(made["fmu"]) == [] and Hosted(out).read()[1] > 0
    assert "&lt;b&gt; &amp; 창" in zipfile.ZipFile(out).read("documentation/_main.html").decode()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--fmi", 4], "1, 2 or 3"),
        (["--platform", "windos"], "Did you mean 'windows'"),
        (["--scenario", "as-modelled"], "Without --idf"),
        (["--seed", 2**31], "at most"),
        (["--model", "rijal-2007-window"], "Did you mean"),
    ],
)
def test_bad_requests_leave_nothing(tmp_path, options, message):
    finished = cli("fmu", "export", "--out", tmp_path / "x.fmu", *options)
    assert finished.returncode == 2 and message in finished.stderr and not list(tmp_path.iterdir())

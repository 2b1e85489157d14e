"""Each failure ends with a message, the right status, no stray process and no output."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from support import CHICAGO, FAMILY, KOREAN, SMALL_OFFICE, cli, load, save

import occusim
from occusim.energyplus.library import engine_folder
from occusim.energyplus.weather import Weather


def fails(folder, status, message, idf=KOREAN, weather=CHICAGO, *options):
    finished = cli("run", idf, "--weather", weather, "--out", folder / "results" / "out", *options)
    assert (finished.returncode, finished.stdout) == (status, ""), finished.stderr
    assert message in finished.stderr and "Traceback" not in finished.stderr
    assert not list(folder.glob("results/*"))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[: text.index("Lighting Level")], "is cut short"),
        (lambda text: text[: text.index("\nPeople,")], "no Zone object"),
        (lambda text: "", "no Version object"),
        (lambda text: text.replace("25.2", "24.2"), "--energyplus DIR, or upgrade the file to 25.2"),
        (lambda text: text.replace("25.2", "9.4"), "IDFVersionUpdater"),
        (lambda text: text.replace("\nLights,", "\nLigths,"), "Ligths"),
        (lambda text: "##include other.idf\n" + text, "EPMacro"),
        (lambda text: text.replace("  Presence,", "  Presense,", 1), "Did you mean 'Presence'?"),
    ],
)
def test_a_bad_model(tmp_path, edit, message):
    (tmp_path / "bad.idf").write_text(edit(KOREAN.read_text()))
    fails(tmp_path, 2, message, tmp_path / "bad.idf")


def test_an_engine_error_quotes_the_severe_lines(tmp_path):
    document = load(KOREAN)
    document["Construction"]["Wall"].outside_layer = "Unobtainium"
    fails(tmp_path, 1, "UNOBTAINIUM", save(document, tmp_path))


def test_an_unknown_zone_suggests_the_nearest(tmp_path):
    (tmp_path / "s.toml").write_text('[[homes]]\nzones = ["livingroom"]')
    fails(tmp_path, 2, "Did you mean 'Living Room'?", FAMILY, CHICAGO, "--scenario", tmp_path / "s.toml")


def with_cell(lines, position, value):
    cells = lines[500].split(",")
    cells[position] = value
    return [*lines[:500], ",".join(cells), *lines[501:]]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda lines: lines[:4808], "is cut short"),
        (lambda lines: [*lines[:100], lines[100][:20]], "line 101"),
        (lambda lines: lines[:50] + lines[51:], "line 51: hour 20 where hour 19 is due"),
        (lambda lines: lines[:56] + lines[80:], "line 57"),
        (lambda lines: with_cell(lines, 21, ""), "line 501: the wind speed"),
        (lambda lines: [line.replace(",", ";") for line in lines], "not separated by commas"),
        (lambda lines: lines[8:], "not an EPW file"),
    ],
)
def test_a_broken_weather_file(tmp_path, edit, message):
    (tmp_path / "bad.epw").write_text("\n".join(edit(CHICAGO.read_text().splitlines())))
    fails(tmp_path, 2, message, KOREAN, tmp_path / "bad.epw")


@pytest.mark.slow
def test_real_weather_files(data):
    with pytest.raises(occusim.InputError, match=r"wind speed .* \(67 in all\)"):
        Weather.read(data / "weather" / "Oak_Ridge_AMY_August_2016_leap.epw")
    for path in (data / "weather").glob("*.epw"):
        if "AMY" not in path.name:
            assert occusim.run(KOREAN, path, scenario="home").occupants.heating_kwh > 1000


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_windows_saves_them(tmp_path, encoding):
    clean = save(load(KOREAN), tmp_path)
    text = "! Température réglée à 20 °C\n" + clean.read_text()
    (tmp_path / "w.idf").write_text(text, encoding=encoding, newline="\r\n")
    (tmp_path / "w.epw").write_text(CHICAGO.read_text() + "\n,,,\n", encoding=encoding, newline="\r\n")
    saved = occusim.run(tmp_path / "w.idf", tmp_path / "w.epw")
    assert saved.occupants.heating_kwh == occusim.run(clean, CHICAGO).occupants.heating_kwh


def test_missing_files_and_bad_options(tmp_path):
    fails(tmp_path, 2, "Cannot read the model", tmp_path / "none.idf")
    fails(tmp_path, 2, "The seed must be", KOREAN, CHICAGO, "--seed", "-1")
    fails(tmp_path, 2, "EnergyPlus is installed", KOREAN, CHICAGO, "--energyplus", tmp_path)


def test_a_named_install_is_used(tmp_path):
    result = occusim.run(save(load(KOREAN), tmp_path), CHICAGO, energyplus=engine_folder())
    assert result.occupants.heating_kwh > 0


def test_a_folder_with_files_is_never_overwritten(tmp_path):
    (tmp_path / "mine.txt").write_text("precious")
    with pytest.raises(occusim.InputError, match="already exists"):
        occusim.run(KOREAN, CHICAGO, out=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


def test_a_crash_in_the_engines_process_is_an_error():
    crash = occusim.Controller(lambda *_: __import__("ctypes").string_at(1))
    with pytest.raises(occusim.SimulationError, match=r"occupants run\) crashed"):
        occusim.run(KOREAN, CHICAGO, controllers=[crash])
    assert not psutil.Process().children()


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize(
    ("victim", "number", "status", "message"),
    [
        ("worker", "SIGKILL", 1, "was killed"),
        ("parent", "SIGINT", 130, "Interrupted"),
        ("parent", "SIGTERM", 143, "Interrupted"),
        ("parent", "SIGKILL", -9, ""),
    ],
)
def test_signals_during_a_run(tmp_path, victim, number, status, message):
    command = [sys.executable, "-m", "occusim", "run", SMALL_OFFICE, "--weather", CHICAGO, "--out", tmp_path / "out"]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    while not list(tmp_path.glob(".*/occupants/eplusout.eio")):
        assert process.poll() is None
        time.sleep(0.05)
    workers = psutil.Process(process.pid).children()
    (workers[0] if victim == "worker" else process).send_signal(getattr(signal, number))
    errors = process.communicate(timeout=5)[1]
    assert process.returncode == status and message in errors and "Traceback" not in errors
    alive = psutil.wait_procs(workers, timeout=2)[1]
    assert len(workers) == 2 and all(worker.status() == "zombie" for worker in alive)
    assert not (tmp_path / "out").exists()
    assert status == -9 or not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_a_killed_caller_leaves_no_temporary_files(tmp_path):
    code = "import occusim, sys; occusim.run(*sys.argv[1:])"
    process = subprocess.Popen(
        [sys.executable, "-c", code, SMALL_OFFICE, CHICAGO], env=os.environ | {"TMPDIR": str(tmp_path)}
    )
    while not list(tmp_path.glob("*/occupants/eplusout.eio")):
        assert process.poll() is None
        time.sleep(0.05)
    process.kill()
    deadline = time.monotonic() + 20
    while list(tmp_path.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert process.wait() == -signal.SIGKILL and not list(tmp_path.iterdir())

"""Studies on real EnergyPlus runs of a January week."""

import os
import random
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from support import CHICAGO, KOREAN, SMALL_OFFICE, cli, cli_json, load, save

import occusim
from occusim.study.cases import make_cases
from occusim.study.store import open_store

pytestmark = pytest.mark.slow

WALL = "Material:NoMass/Wall Insulation/Thermal Resistance"
AIR = "ZoneInfiltration:DesignFlowRate/*/air_changes_per_hour"


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    return save(load(KOREAN), tmp_path_factory.mktemp("week"))


def design(week, **settings):
    usual = {"scenarios": "home", "runs": 10, "variants": {"insulated": {WALL: 4}}, "hourly": True}
    usual["parameters"] = {AIR: occusim.Range(low=0.5, high=1.5)}
    return occusim.Study(model=week, weather=CHICAGO, **(usual | settings))


@pytest.fixture(scope="module")
def reference(week, tmp_path_factory):
    return occusim.run_study(design(week), tmp_path_factory.mktemp("reference"), workers=1)


def assert_same(folder, other):
    for name in ("runs.parquet", "baselines.parquet", "hourly.parquet"):
        pd.testing.assert_frame_equal(pd.read_parquet(folder / name), pd.read_parquet(other / name), check_exact=True)


def test_table_pairs_designs_and_adds_up(reference):
    runs, hourly = (pd.read_parquet(reference.folder / f"{name}.parquet") for name in ("runs", "hourly"))
    assert (reference.completed, reference.failed, runs["run"].is_unique) == (20, 0, True)
    base, insulated = reference.of_case(1), reference.of_case(2)
    for shared in ("seed", AIR, "person_hours", "equipment_kwh"):
        assert base[shared].tolist() == insulated[shared].tolist() and base[shared].is_unique
    assert (reference.savings(2) > 0).all()
    assert sorted(((base[AIR].iloc[:8] - 0.5) * 8).astype(int)) == list(range(8))  # One in each eighth of the range.
    assert runs["heating_kwh_01"].to_numpy() == pytest.approx(runs["heating_kwh"])
    by_run = hourly.groupby("run")
    assert by_run["heating_kwh"].sum()[runs["run"]].to_numpy() == pytest.approx(runs["heating_kwh"], rel=1e-5)
    assert by_run["heating_demand_kwh"].max()[runs["run"]].to_numpy() == pytest.approx(runs["peak_heating_kw"])
    assert occusim.load_study(reference.folder).summary() == reference.summary()


def test_replay_needs_only_the_store(reference, tmp_path):
    (tmp_path / "moved").mkdir()
    (tmp_path / "moved" / "study.sqlite").write_bytes((reference.folder / "study.sqlite").read_bytes())
    again = cli_json("replay", tmp_path / "moved", "c2-h9", "--out", tmp_path / "one")
    row = reference.runs.set_index("run").loc["c2-h9"]
    for name in ("heating_kwh", "electricity_kwh", "too_cold_h"):
        assert again["occupants"][name] == row[name]
    with pytest.raises(occusim.InputError, match="no run c2-h11"):
        occusim.replay_run(reference.folder, "c2-h11")


def test_two_workers_and_extending_give_the_same(week, reference, tmp_path):
    assert occusim.run_study(design(week, runs=3), tmp_path, workers=2).completed == 6
    reports = []
    occusim.run_study(design(week), tmp_path, workers=2, progress=reports.append)
    assert len(reports) == 14 and reports[-1] == 1
    assert_same(tmp_path, reference.folder)


def test_dask_cluster_gives_the_same(week, reference, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    commands = [["scheduler", "--port", str(port), "--dashboard-address", "127.0.0.1:0"]]
    commands += [["worker", address, "--nthreads", "1", "--no-nanny"]] * 2
    processes = [
        subprocess.Popen(
            [*dask, *command, "--host", "127.0.0.1", "--no-dashboard"], cwd=tmp_path, stderr=subprocess.DEVNULL
        )
        for command in commands
    ]
    try:
        from distributed import Client

        with Client(address) as client:
            client.wait_for_workers(2)
        hidden = week.with_name("only here.idf")
        hidden.write_bytes(week.read_bytes())
        victims = [processes[1]]

        def lose_a_worker_and_the_file(share):
            hidden.unlink(missing_ok=True)
            if share > 0.5 and victims:
                victims.pop().kill()

        occusim.run_study(design(hidden), tmp_path / "s", scheduler=address, progress=lose_a_worker_and_the_file)
        assert_same(tmp_path / "s", reference.folder)
        assert not victims and not psutil.Process(processes[2].pid).children()
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_changed_inputs_are_never_mixed_in(week, reference):
    before = (reference.folder / "runs.parquet").read_bytes()
    for change, named in (
        ({"seed": 1}, "the setting seed"),
        ({"scenarios": occusim.Scenario(name="home", homes=[occusim.Home(size=3)])}, "the scenario home"),
        ({"variants": {"insulated": {WALL: 5}}}, "the values of a case"),
    ):
        with pytest.raises(occusim.InputError, match=named):
            occusim.run_study(design(week, **change), reference.folder, workers=1)
    assert (reference.folder / "runs.parquet").read_bytes() == before


def test_second_study_in_a_folder_is_refused(week, tmp_path):
    with open_store(tmp_path, write=True):
        second = cli("study", week, "--weather", CHICAGO, "--runs", 1, "--out", tmp_path)
    assert second.returncode == 2 and "Another study is running" in second.stderr


def test_failed_runs_are_counted_and_the_rest_go_on(week, tmp_path):
    broken = load(KOREAN)
    broken["Construction"]["Wall"].outside_layer = "No such material"
    options = ["--weather", CHICAGO, "--runs", 2, "--variant", save(broken, tmp_path, "<b>roken.idf")]
    finished = cli("study", week, *options, "--out", tmp_path / "s")
    result = occusim.load_study(tmp_path / "s")
    assert (finished.returncode, result.completed, result.failed) == (1, 2, 2)
    assert result.of_case(2)["error"].str.contains("NO SUCH MATERIAL", case=False).all()
    page = (tmp_path / "s" / "report.html").read_text(encoding="utf-8")
    assert "2 runs completed and 2 failed" in page and "<b>" not in page


def test_a_study_stopped_before_its_first_run_opens_and_trains_nothing(reference, tmp_path):
    with closing(sqlite3.connect(shutil.copy(reference.folder / "study.sqlite", tmp_path))) as database, database:
        database.execute("DELETE FROM runs WHERE household >= 0")
    assert occusim.load_study(tmp_path).summary()["completed"] == 0
    with pytest.raises(occusim.InputError, match="the study has 0"):
        occusim.train_surrogate(tmp_path)


def engines():
    return [child for child in psutil.Process().children() if "energyplus.worker" in " ".join(child.cmdline())]


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_hung_run_is_recorded_and_tried_again(week, reference, tmp_path):
    def freeze(share):
        if share == 0.25:
            engines()[0].suspend()

    stalled = occusim.run_study(design(week), tmp_path, workers=1, timeout_min=0.15, progress=freeze)
    assert stalled.failed == 1 and "no progress for 0.15 minutes" in stalled.messages[-1]
    occusim.run_study(design(week), tmp_path, workers=1)
    assert_same(tmp_path, reference.folder)


def test_paths_in_a_study_file_are_relative_to_it_and_those_given_beside_it_are_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in (Path(), Path("inner")):
        folder.mkdir(exist_ok=True)
        (folder / "own.toml").write_text(f"name = 'from {folder}'\n")
    Path("inner/s.toml").write_text("model = 'm.idf'\nweather = 'w.epw'\nscenarios = 'own.toml'\nruns = 1\n")
    plain = occusim.Study.load("inner/s.toml")
    given = occusim.Study.load("inner/s.toml", scenarios=[Path("own.toml"), Path("home")], weather=Path("w.epw"))
    assert (plain.scenarios[0].name, plain.weather) == ("from inner", (Path("inner/w.epw"),))
    assert ([each.name for each in given.scenarios], given.weather) == (["from .", "home"], (Path("w.epw"),))


def test_study_file_with_a_grid_two_climates_and_a_precision(week, tmp_path):
    (tmp_path / "s.toml").write_text(
        f"model = '{week}'\nweather = ['{CHICAGO}', '{occusim.bundled_weather('Golden')}']\nruns = 500\n"
        f"precision_pct = 5\nsampling = 'LHS'\n[parameters]\n'{WALL}' = [1, 3]\n"
    )
    found = cli_json("study", tmp_path / "s.toml", "--out", tmp_path / "s", "--runs", 2)
    assert [case["design"] for case in found["cases"]] == [f"base, {WALL}=1", f"base, {WALL}=3"] * 2
    assert ["saving_kwh" in case for case in found["cases"]] == [False, True] * 2
    assert found["completed"] == 8 and found["heating_kwh"]["ci95"][0] < found["heating_kwh"]["mean"]


def test_stops_at_the_stated_precision(week, tmp_path):
    settings = {"variants": {}, "parameters": {}, "runs": 400}
    loose = occusim.run_study(design(week, precision_pct=20, **settings), tmp_path)
    tight = occusim.run_study(design(week, precision_pct=0.9 * loose.precision_pct, **settings), tmp_path)
    assert loose.completed == 32 < tight.completed < 400 and tight.precision_pct <= 0.9 * loose.precision_pct
    shares = tight.variance_shares()
    assert max(shares, key=shares.get) == "trait_setpoint_c" and 0.7 < sum(shares.values()) <= 1


def test_dropping_the_models_reports_changes_no_result(tmp_path):
    office = save(load(SMALL_OFFICE), tmp_path)
    result = occusim.run_study(occusim.Study(model=office, weather=CHICAGO, scenarios="office", runs=1), tmp_path / "s")
    single = occusim.run(office, CHICAGO, scenario="office", seed=result.runs["seed"][0])
    for table, outcome in ((result.runs, single.occupants), (result.baselines, single.baseline)):
        assert table.loc[0, ["heating_kwh", "too_warm_h"]].tolist() == [outcome.heating_kwh, outcome.too_warm_h]
    assert result.summary()["heating_kwh"]["ci95"] is None


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"parameters": {"wall_u": [1]}}, "Type/Name/Field"),
        ({"parameters": {"Material/Structur/Thickness": [1]}}, "Did you mean 'Structure'"),
        ({"parameters": {"Material/Structure/Thickness": {"low": -1, "high": 1}}}, "must be above 0"),
        (
            {"parameters": {"Material/Structure/Thickness": {"low": 2, "high": 1}}},
            "Thickness: .*low must be under high",
        ),
        ({"parameters": {"Material/Structure/Roughness": ["Rough; Zone, x"]}}, "punctuation"),
        ({"variants": ["nowhere.idf"]}, "nowhere.idf"),
        ({"runs": 0}, "runs"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(week, tmp_path, settings, message):
    with pytest.raises(occusim.InputError, match=message):
        occusim.run_study(design(week, **settings), tmp_path / "s", workers=1)
    assert not (tmp_path / "s").exists()


SETPOINT = "Schedule:Constant/Heating Setpoint/Hourly Value"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"parameters": {SETPOINT: [18, 23]}}, "habits replace"),
        ({"parameters": {SETPOINT: occusim.Range(low=18, high=23)}}, "habits replace"),
        ({"variants": {"longer": {"RunPeriod/*/End Month": 2}}}, "another run period"),
        ({"variants": {"tight": occusim.KoreanHouse(air_changes_per_h=0.2)}}, "would overwrite"),
    ],
)
def test_designs_that_cannot_be_compared_are_refused(week, tmp_path, settings, message):
    with pytest.raises(occusim.InputError, match=message):
        occusim.run_study(design(week, **settings), tmp_path / "s", workers=1)


def test_a_rate_takes_effect_whatever_the_method_and_an_idle_design_is_named(week, tmp_path):
    flow = "ZoneInfiltration:DesignFlowRate/*/Design Flow Rate"
    variants = {
        "same": {flow: 106.848 / 3600},
        "leaky": {flow: 0.2},
        "idle": {"Building/*/Loads Convergence Tolerance Value": 0.04},
    }
    result = occusim.run_study(design(week, variants=variants, parameters={}, runs=1), tmp_path / "s", workers=1)
    base, same, leaky, _ = result.baselines["heating_kwh"]
    assert same == pytest.approx(base) and leaky > 1.5 * base
    assert any("change no energy use" in text and "idle" in text and "leaky" not in text for text in result.messages)
    with pytest.raises(occusim.InputError, match="Did you mean 'heating_kwh'"):
        result.mean(column="heating")


def test_a_variant_is_not_crossed_with_a_parameter_that_it_sets(week):
    cases = make_cases(design(week, parameters={WALL: [1, 2]}))
    assert [inputs.case.values[WALL] for inputs in cases] == [1, 2, 4] and cases[2].case.design == "insulated"


def test_killed_workers_change_nothing(week, reference, tmp_path):
    chance, kills = random.Random(0), []

    def kill(_share):
        """At most one a call: the study cannot replace its workers while it waits for this."""
        time.sleep(chance.uniform(0, 0.2))
        with suppress(psutil.Error, IndexError):
            if len(kills) < 20 and (engine := chance.choice(engines())).pid not in kills:
                engine.kill()
                kills.append(engine.pid)

    for folder in (tmp_path / str(attempt) for attempt in range(10)):
        result = occusim.run_study(design(week), folder, workers=2, progress=kill)
        print(f"{len(kills)} kills, {result.failed} runs killed three times")
        occusim.run_study(design(week), folder)
        assert_same(folder, reference.folder)
        if len(kills) == 20:
            break
    assert len(kills) == 20


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_killed_study_resumes(week, tmp_path):
    def start(name):
        options = ["--weather", CHICAGO, "--runs", "160", "--scenario", "home", "--hourly", "--out", tmp_path / name]
        command = [sys.executable, "-m", "occusim", "study", week, *options]
        return subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path / "scratch")})

    (tmp_path / "scratch").mkdir()
    assert start("whole").wait() == 0
    chance, stored = random.Random(0), []
    for attempt in range(20):
        process, store = start("killed"), tmp_path / "killed" / "study.sqlite"
        # Most kills wait for the store to grow, so that they land among the runs and not in the start-up.
        size = store.stat().st_size if store.exists() else 0
        while attempt % 4 and process.poll() is None and (not store.exists() or store.stat().st_size <= size):
            time.sleep(0.01)
        time.sleep(chance.uniform(0, 0.3 if attempt % 4 else 2))
        process.kill()
        assert process.wait() == -signal.SIGKILL
        with suppress(occusim.InputError):
            stored.append(occusim.load_study(tmp_path / "killed").completed)
    print("Runs stored after each kill:", stored)
    assert start("killed").wait() == 0 and len(set(stored)) >= 8
    assert_same(tmp_path / "killed", tmp_path / "whole")
    assert not list((tmp_path / "scratch").iterdir())


@contextmanager
def small_disk(folder):
    folder.mkdir()
    if (
        sys.platform != "linux"
        or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=12m", "tmpfs", folder]).returncode
    ):
        pytest.skip("needs the right to mount a small file system")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.parametrize("full", ["results", "scratch"])
def test_full_disk_is_explained_and_the_study_resumes(week, reference, tmp_path, monkeypatch, full):
    with small_disk(tmp_path / "disk") as disk:
        out = (disk if full == "results" else tmp_path) / "study"
        monkeypatch.setattr("tempfile.tempdir", str(disk if full == "scratch" else tmp_path))

        def fill(share):
            with suppress(OSError), (disk / "ballast").open("ab", buffering=0) as file:
                deadline = time.monotonic() + 1
                while share > 0.3 and time.monotonic() < deadline:  # Also takes what a finished run frees.
                    with suppress(OSError):
                        file.write(bytes(1_000_000))

        with pytest.raises(occusim.SimulationError, match=r"Free some space.* same command to resume"):
            occusim.run_study(design(week), out, workers=1, progress=fill)
        (disk / "ballast").unlink()
        kept = occusim.load_study(out)
        assert kept.completed >= 6 and not kept.failed
        occusim.run_study(design(week), out, workers=1)
        assert_same(out, reference.folder)
        assert np.isfinite(occusim.load_study(out).mean().low)

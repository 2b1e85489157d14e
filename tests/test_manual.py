"""The manual and the examples do what they say."""

import importlib
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
from PIL import Image
from support import CHICAGO, FAMILY, KOREAN, load, plain_energyplus, save

import occusim
from occusim.cli.main import app
from occusim.kernel.inputs import GLOSSARY, Input

ROOT = Path(__file__).parents[1]
PAGES = {path.stem: path for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))}
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FOLLOWS = {"job-study-surrogate": "job-window-retrofit"}


def text(page):
    return PAGES[page].read_text(encoding="utf-8")


def h358(request):
    return request.getfixturevalue("data") / "actions" / "h358data_2015-2016.csv.gz"


def write_synthetic_field_data(folder):
    random, times = np.random.default_rng(0), pd.date_range("2024-01-01", periods=24 * 60, freq="h", name="time")
    room, outdoors = random.uniform(16, 28, len(times)), random.uniform(-5, 25, len(times))
    warm = room + random.logistic(size=len(times))
    log = pd.DataFrame(
        {"Ta": room, "T_out": outdoors, "window": (warm > 25) * 1, "People": (times.hour // 8 == 1) * 1}, times
    )
    log.to_csv(folder / "log.csv")
    log[["Ta", "T_out"]].to_csv(folder / "logger.csv")
    log[:300].assign(heater=(warm[:300] < 20) * 1, house=np.arange(300) % 6).drop(columns="window").to_excel(
        folder / "survey.xlsx", index=False
    )
    votes = pd.DataFrame({"person": ["Ana", "Bo"] * 60, "slider": np.clip(31 - warm[:120], 0, 18).round()}, times[:120])
    votes.to_csv(folder / "votes.csv")
    occusim.generate_appliances("refit-house-20", days=200, step_min=5).to_csv(folder / "meters.csv")
    houses = pd.DataFrame(
        {
            "Heated area": random.uniform(40, 90, 80),
            "Wall area": random.uniform(60, 90, 80),
            "Window area": 9,
            "Year": 1985,
        }
    )
    houses[:3].to_csv(folder / "houses.csv", index=False)
    houses.assign(Heating=100 * houses["Heated area"] + 40 * houses["Wall area"]).to_csv(
        folder / "buildings.csv", index=False
    )
    (folder / "images").mkdir()
    Image.fromarray(np.full((12, 16), 30, np.float32)).save(folder / "images" / "2024-01-01_0900.tif")


@pytest.fixture(scope="module")
def users_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("user")
    write_synthetic_field_data(folder)
    shutil.copy(CHICAGO, folder / "site.epw")
    week = load(KOREAN)
    save(week, folder)
    week["Material:NoMass"]["Wall Insulation"].thermal_resistance = 4
    save(week, folder, "retrofit.idf")
    shutil.copy(FAMILY, folder / "family.idf")
    year = load(KOREAN, (1, 1), (12, 31))
    year.add("Output:Meter", key_name="Heating:NaturalGas", reporting_frequency="Hourly")
    shutil.copy(plain_energyplus(save(year, folder, "year.idf"), folder / "plain") / "eplusout.sql", folder)
    months = occusim.predict_heating(occusim.KoreanHouse(), CHICAGO).monthly_kwh[0]
    pd.DataFrame({"Month": range(1, 13), "Gas [kWh]": months}).to_csv(folder / "bills.csv", index=False)
    return folder


def run_command(words, folder):
    """Those that would install, or would run this suite again, do a dry run in the checkout."""
    dry = {"pip": ["--dry-run", "--quiet"], "pytest": ["--collect-only", "-q"], "ruff": [], "mypy": []}
    if words[0] == "python":
        words = [words[0], str(ROOT / words[1]), *words[2:], "--help"]
    command = [sys.executable, *["-m", words[0]] * (words[0] != "python"), *words[1:], *dry.get(words[0], ())]
    if words[1:2] == ["survey"] and "--export" not in words:
        with subprocess.Popen([*command, "--port", "0"], cwd=folder, stdout=subprocess.PIPE, text=True) as server:
            link = server.stdout.readline()
            server.terminate()
        assert link.startswith("http://127.0.0.1:")
        return
    finished = subprocess.run(command, cwd=ROOT if words[0] in dry else folder, capture_output=True, text=True)
    failed_verdict = (
        words[1:3] == ["surrogate", "validate"] and finished.returncode == 1 and "report.html" in finished.stdout
    )
    assert finished.returncode == 0 or failed_verdict, (words, finished.stdout[-2000:], finished.stderr[-2000:])


def follow(page, folder):
    for language, block in BLOCK.findall(text(page)):
        if named := re.match(r"# (\S+\.\w+)\n", block):
            (folder / named[1]).write_text(block[named.end() :], encoding="utf-8")
        elif language == "sh":
            for command in re.split(r"\n|&&", block.strip()):
                run_command(shlex.split(command, comments=True), folder)
        elif language == "python" and "SLURMCluster" not in block:  # That one needs a SLURM cluster.
            subprocess.run([sys.executable, "-c", block], cwd=folder, check=True)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(text(page)) and page not in FOLLOWS.values()])
def test_every_command_of_the_page_runs(page, users_files, tmp_path, request):
    folder = shutil.copytree(users_files, tmp_path / "내 모델 1")
    if page in FOLLOWS:
        shutil.copy(h358(request), folder / "h358.csv.gz")
        follow(FOLLOWS[page], folder)
    follow(page, folder)


@pytest.mark.slow
@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.stem)
def test_example(script, tmp_path, request):
    arguments = [h358(request)] if script.stem == "window_retrofit" else []
    finished = subprocess.run([sys.executable, script, *arguments], cwd=tmp_path, capture_output=True, text=True)
    print(finished.stdout)
    assert finished.returncode == 0 and re.search(r"\d kWh", finished.stdout), finished.stderr


def test_commands_and_options_in_running_text_exist():
    root = typer.main.get_command(app)
    commands = {name: command for name, command in root.commands.items() if not hasattr(command, "commands")}
    commands |= {
        f"{name} {sub}": c for name, group in root.commands.items() for sub, c in getattr(group, "commands", {}).items()
    }
    options = {
        name: {o for p in command.params for o in (*p.opts, *p.secondary_opts)} for name, command in commands.items()
    }
    manual = BLOCK.sub("", "".join(map(text, PAGES)))
    for line in set(re.findall(r"`occusim ([a-z][^`]*)`", manual)):
        name = max((name for name in commands if line.startswith(name)), key=len)
        assert set(re.findall(r"--[\w-]+", line)) <= options[name], line
    assert set(re.findall(r"`(--[\w-]+)", manual)) <= set().union(*options.values())
    assert all(f"occusim {name}" in text("running") for name in commands)


def test_links_lead_somewhere():
    for page, path in PAGES.items():
        for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\(([^)]+)\)", text(page))):
            linked = path.parent / target if target else path
            assert linked.exists(), (page, target)
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE) if anchor else ()
            assert not anchor or anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], (
                page,
                anchor,
            )


def test_every_input_and_public_name_is_documented():
    manual = "".join(map(text, PAGES))
    assert list(GLOSSARY) == [code.name.lower() for code in Input]
    assert not [name for name in (*GLOSSARY, *occusim.__all__) if not re.search(rf"(`|occusim\.){name}\b", manual)]
    assert all(getattr(occusim, name) for name in occusim.__all__)


def test_every_method_of_the_papers_has_its_function_and_its_test():
    tests = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("tests/*.py"))
    rows = [row.split(" | ") for row in text("papers").partition("| Test |\n|---|---|---|---|\n")[2].splitlines()]
    assert len({row[0] for row in rows}) == 5
    for _, _, function, test in rows:
        module, _, name = function.strip("`").rpartition(".")
        assert (
            callable(getattr(importlib.import_module(f"occusim.{module}"), name))
            and f"def {test.strip('`| ')}(" in tests
        )

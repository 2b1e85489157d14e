"""The package keeps its shape."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest
from support import CHICAGO, FAMILY, cli, cli_json, load, save

import occusim

ROOT = Path(__file__).parents[1]
LAYERS = [
    "errors",
    "arguments",
    "files",
    "recent",
    "scratch",
    "tables",
    "kernel",
    "models",
    "occupants",
    "energyplus",
    "learn",
    "fmi",
    "study",
    "survey",
    "validation",
    "surrogate",
    "report",
    "api",
    "cli",
]


@pytest.mark.parametrize("scenario", sorted(ROOT.glob("[ef]*/*.toml")), ids=lambda path: path.stem)
def test_shipped_scenario(scenario, tmp_path):
    result = occusim.run(save(load(FAMILY), tmp_path), CHICAGO, scenario=scenario)
    assert result.occupants.heating_kwh != result.baseline.heating_kwh


def test_imports_point_towards_the_kernel():
    def layer(name):
        return LAYERS.index(name if name in LAYERS else "api")

    for path in (ROOT / "occusim").rglob("*.py"):
        own = path.relative_to(ROOT / "occusim").with_suffix("").parts[0]
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("occusim.") and own != "__main__":
                assert layer(node.module.split(".")[1]) <= layer(own), (path, node.module)


def test_help_loads_nothing_heavy():
    code = "import sys, occusim.cli.main; print([m for m in ('numpy', 'pydantic', 'idfkit') if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_models_and_template_commands(tmp_path):
    listed = {model["name"]: model for model in cli_json("models", "--out", tmp_path / "curves")["models"]}
    assert (listed["haldi-2009-windows"]["step_min"], listed["page-2008"]["subject"]) == (5, "presence")
    page = (tmp_path / "curves" / "report.html").read_text(encoding="utf-8")
    assert all(page.count(name) >= 2 for name in occusim.published_models())  # In the table, and over a curve.
    assert cli("template", "korean-house", "--out", "k.idf", "--set", "people=3", cwd=tmp_path).returncode == 0
    assert occusim.inspect(tmp_path / "k.idf")[0].people == 3
    refused = cli("template", "korean-house", "--out", "other.idf", "--set", "boiler_efficiency=80", cwd=tmp_path)
    assert refused.returncode == 2 and "boiler_efficiency" in refused.stderr

"""The 32 reference buildings that come with the engine."""

import pytest
from support import CHICAGO, MIDRISE, REFERENCE, SMALL_OFFICE, load, save, sizes

import occusim

pytestmark = pytest.mark.slow
CASES = [(name, "as-modelled") for name in REFERENCE]
CASES += [(name, "home") for name in REFERENCE if "Apartment" in name]
CASES += [(name, "office") for name in REFERENCE if "Office" in name]
EXPECTED_MESSAGES = (
    "Found ",
    "The occupants' windows replace",
    "Left as modelled",
    "Neither a home",
    "In the baseline",
    "The model was set to design days",
)


def check(result):
    before, after = ({text.split(" | ")[0] for text in run.severe} for run in (result.baseline, result.occupants))
    assert after <= before
    assert [message for message in result.messages if not message.startswith(EXPECTED_MESSAGES)] == []
    assert result.occupants.electricity_kwh != result.baseline.electricity_kwh


def test_there_are_32():
    assert len(REFERENCE) == 32


@pytest.mark.parametrize(("name", "scenario"), CASES)
def test_a_week_runs_with_identical_sizes(name, scenario, tmp_path):
    weather = CHICAGO if "Chicago" in name else occusim.bundled_weather("Denver")
    idf = save(load(REFERENCE[name], (4, 10), (4, 16)), tmp_path)
    result = occusim.run(idf, weather, scenario=scenario, out=tmp_path / "out")
    check(result)
    assert sizes(result.occupants.energyplus_dir) == sizes(result.baseline.energyplus_dir) != []


@pytest.mark.parametrize(("idf", "scenario"), [(SMALL_OFFICE, "office"), (MIDRISE, "home")])
def test_a_year_runs(idf, scenario):
    result = occusim.run(idf, CHICAGO, scenario=scenario)
    check(result)
    assert len(result.occupants.series) == 365 * 144

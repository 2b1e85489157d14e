import pytest
from hypothesis import given
from hypothesis.strategies import floats
from pythermalcomfort.models import pmv_ppd_iso

from occusim.kernel import comfort


@given(floats(12, 34), floats(-5, 5), floats(0, 1), floats(10, 90), floats(0.8, 3), floats(0, 1.8))
def test_pmv_agrees_with_pythermalcomfort(temp_air, difference, air_speed, humidity, met, clo):
    inputs = (temp_air, temp_air + difference, air_speed, humidity, met, clo)
    expected = pmv_ppd_iso(*inputs, limit_inputs=False, round_output=False).pmv
    assert comfort.pmv(*inputs) == pytest.approx(expected, abs=0.01)


def test_published_values_of_comfort_temperature_and_clothing():
    assert comfort.comfort_temperature(15) == pytest.approx(23.75)
    assert comfort.comfort_temperature(0) == pytest.approx(22.6)
    assert [comfort.daily_clothing(t) for t in (-9, 0, 10, 30)] == pytest.approx([1, 0.818, 0.5895, 0.46], abs=1e-4)

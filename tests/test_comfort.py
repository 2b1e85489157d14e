import numpy as np
import pytest
from pythermalcomfort import models, utilities

from occusim import comfort

RANDOM = np.random.default_rng(0)
TEMP_AIR = RANDOM.uniform(5, 40, 3000)
WIDE = (TEMP_AIR, TEMP_AIR + RANDOM.uniform(-8, 8, 3000), *RANDOM.uniform((0, 5, 0.8, 0), (2, 95, 3.5, 2), (3000, 4)).T)


def test_pmv_and_ppd_agree_with_pythermalcomfort():
    expected = models.pmv_ppd_iso(*WIDE, limit_inputs=False, round_output=False)
    print(np.abs(comfort.pmv(*WIDE) - expected.pmv).max())
    assert comfort.pmv(*WIDE) == pytest.approx(expected.pmv, abs=0.01)
    assert comfort.ppd(expected.pmv) == pytest.approx(expected.ppd)


def test_the_two_node_model_agrees_with_pythermalcomfort():
    ours, theirs = comfort.two_node(*WIDE), models.two_nodes_gagge(*WIDE, round_output=False)
    print(
        [
            np.abs(a - b).max()
            for a, b in ((ours.set, theirs.set), (ours.et, theirs.et), (ours.temp_skin, theirs.t_skin))
        ]
    )
    assert ours.set == pytest.approx(theirs.set, abs=0.1)
    assert ours.et == pytest.approx(theirs.et, abs=0.1)
    assert ours.temp_skin == pytest.approx(theirs.t_skin, abs=0.1)


def test_clothing_lies_between_skin_and_room():
    nude, dressed = comfort.two_node(20, 20, clo=0), comfort.two_node(20, 20, clo=1)
    assert nude.temp_clothing == pytest.approx(nude.temp_skin)
    # 0.155 m²K/W of clothing in series with about 1 / (1.15 x 8) of air.
    assert (dressed.temp_clothing - 20) / (dressed.temp_skin - 20) == pytest.approx(0.109 / 0.264, abs=0.02)


def test_moist_air_agrees_with_energyplus():
    from pyenergyplus.api import EnergyPlusAPI

    api = EnergyPlusAPI()
    state = api.state_manager.new_state()
    air = api.functional.psychrometrics(state)
    for temp_air, humidity in ((15.7, 53.5), (30, 20), (22, 90), (38, 60)):
        ratio = air.humidity_ratio_c(state, temp_air, humidity / 100, 101325)
        assert comfort.wet_bulb(temp_air, humidity) == pytest.approx(
            air.wet_bulb(state, temp_air, ratio, 101325), abs=0.15
        )
        assert comfort.dew_point(temp_air, humidity) == pytest.approx(air.dew_point(state, ratio, 101325), abs=0.05)


def test_the_means_of_the_gifu_survey_are_plausible():
    """Table 4 of the study: 15.7 °C, 53.5 %, a globe at 15.1 °C, 1.3 met and 0.8 clo, and a mean vote of -1.15."""
    radiant = comfort.radiant_temperature(15.1, 15.7)
    operative, body = comfort.operative_temperature(15.7, radiant), comfort.two_node(15.7, radiant, 0.1, 53.5, 1.3, 0.8)
    neutral = comfort.neutral_temperature(operative, -1.15)
    ours = [
        radiant,
        operative,
        comfort.wet_bulb(15.7, 53.5),
        comfort.dew_point(15.7, 53.5),
        comfort.wbgt(10.6, 15.1),
        body.et,
        body.set,
        neutral,
        comfort.top_18(operative),
    ]
    print(np.round(ours, 1))
    assert ours == pytest.approx([15.1, 15.4, 10.6, 6.0, 11.9, 16.1, 17.8, 17.7, -2.6], abs=1)
    assert comfort.tdiff(operative, neutral) == pytest.approx(-2.3)


def test_by_hand():
    # 6.32 x 0.15^-0.4 x 0.1^0.5 = 4.269 W/m²K, over 0.95 x 5.67e-8.
    assert comfort.radiant_temperature(25, 20) == pytest.approx((298.15**4 + 5 * 7.925e7) ** 0.25 - 273.15, abs=0.01)
    assert comfort.body_surface_area(70, 1.75) == pytest.approx(utilities.body_surface_area(70, 1.75), rel=0.005)
    assert comfort.body_surface_area(60, 1.65, japanese=True) == pytest.approx(72.18 * 60**0.425 * 165**0.725 / 1e4)
    assert np.isnan(comfort.pmv([[20, np.nan]], 20)).tolist() == [[False, True]]


def test_published_values_of_comfort_temperature_and_clothing():
    assert comfort.comfort_temperature(15) == pytest.approx(23.75)
    assert comfort.comfort_temperature(0) == pytest.approx(22.6)
    assert [comfort.daily_clothing(t) for t in (-9, 0, 10, 30)] == pytest.approx([1, 0.818, 0.5895, 0.46], abs=1e-4)

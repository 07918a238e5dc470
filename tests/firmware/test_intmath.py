"""Integer functions against `math`, and the generator against what a uniform and a normal one do."""

import math
from array import array

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from swarmtrack.provision.node_settings import node_settings
from swarmtrack.site import load_layout, load_site
from swarmtrack.wire.format import WireFormat
from swarmtrack_firmware.filters.normal import NORMAL_ZERO, draw_normals
from swarmtrack_firmware.intmath import Random, exp2, hypot, isqrt, log2, muldiv, sine
from swarmtrack_firmware.models import acoustic, rssi

sized = st.integers(1, 30).flatmap(lambda bits: st.integers(1, 2**bits - 1))


@given(sized)
def test_roots_and_logarithms(value):
    assert isqrt(value) == math.isqrt(value)
    assert log2(value) == pytest.approx(256 * math.log2(value), abs=3)
    assert exp2(log2(value)) == pytest.approx(min(value, 2**29), rel=0.012, abs=1)


@given(sized, sized)
def test_hypot(x, y):
    assert hypot(-x // 2, y // 2) == pytest.approx(math.hypot(-x // 2, y // 2), rel=1 / 4000, abs=1)


@given(sized, sized, sized)
def test_muldiv(a, b, divisor):
    assume(a * b // divisor < 2**29)
    assert muldiv(-a, b, divisor) == pytest.approx(-a * b / divisor, rel=2e-4, abs=1)


def test_sine_all_round():
    angles = np.arange(-65536, 65536, 7)
    assert (
        np.abs([sine(int(angle)) for angle in angles] - 16384 * np.sin(angles * math.tau / 65536)).max() < 4
    )


def test_the_generator_is_uniform_and_its_normals_are_normal():
    random = Random(1)
    pairs = [10 * random.below(10) + random.below(10) for _ in range(20_000)]
    assert stats.chisquare(np.bincount(pairs)).pvalue > 0.01
    draws = array("i", range(20_000))
    draw_normals(random.state, draws, len(draws))
    assert stats.kstest((np.array(draws) - NORMAL_ZERO) / 256, "norm").statistic < 0.02


@pytest.mark.parametrize("distance_m", [3, 20, 75, 140])
def test_sensor_models_invert_their_laws(distance_m):
    signal = {"kind": "rssi", "reach_m": 150, "dbm_at_1m": -40, "path_exponent": 2.5, "rssi_sigma_db": 4}
    site = load_site("csifp", {"sensors.radio": signal}, "frugal")
    layout = load_layout(site)
    units, values = WireFormat.of(site, layout), node_settings(site, layout)[1]["sensors"]
    laws = [
        (acoustic, 1000 / distance_m**2, site.sensor.energy_sigma * distance_m**3 / 2000),
        (rssi, -40 - 25 * math.log10(distance_m), distance_m * math.log(10) * 4 / 25),
    ]
    for (module, value, sigma_m), scale, entry in zip(laws, units.sensors, values, strict=True):
        model, level, distance = module.Model(entry), scale.level(value), units.length(distance_m)
        assert model.distance(level) == pytest.approx(distance, rel=0.02)
        assert model.level(distance) == pytest.approx(level, rel=0.01)
        assert model.sigma(distance) == pytest.approx(sigma_m / units.unit_m, rel=0.02, abs=1.01)

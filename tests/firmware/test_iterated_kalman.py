"""The square-root Gaussian against a float Kalman filter, and the iterated one against 100,000 particles."""

import math

import numpy as np
import pytest

from swarmtrack.provision.node_settings import node_settings
from swarmtrack.site import load_layout, load_site
from swarmtrack.wire.units import angle
from swarmtrack_firmware.filters.gaussian import Gaussian
from swarmtrack_firmware.filters.iterated_kalman import IteratedKalman, Reading
from swarmtrack_firmware.models.range import Model
from swarmtrack_firmware.net.neighbours import Neighbour
from swarmtrack_firmware.settings import Settings
from swarmtrack_protocol.messages.frugal import FrugalCodec, Handover

METRE = 512  # position units on the site of `walk`
CENTRE = np.array([40_000, 40_000])


def covariance(belief):
    factor = np.array([column[:4] for column in belief.columns], float).T
    return factor @ factor.T


def deviations_off(belief, mean, expected):
    miss = np.array(belief.mean[: len(mean)]) - mean
    return math.sqrt(miss @ np.linalg.solve(expected, miss))


def settled(random, push, sigma):
    """A belief, and the Kalman filter's, after the same 30 steps."""
    belief = Gaussian()
    belief.reset(*CENTRE.tolist(), 4 * sigma, sigma)
    mean, expected = np.array(belief.mean, float), covariance(belief)
    motion = np.eye(4) + np.eye(4, k=2)
    noise = (push / 16) ** 2 * np.kron([[1 / 3, 1 / 2], [1 / 2, 1]], np.eye(2))
    for _ in range(30):
        belief.predict(push)
        mean, expected = motion @ mean, motion @ expected @ motion.T + noise
        for turn in random.uniform(0, math.tau, 2):
            row = np.array([math.cos(turn), math.sin(turn), 0, 0])
            variance = row @ expected @ row + (16 * sigma) ** 2
            seen = row @ mean + random.normal(0, math.sqrt(variance))
            belief.observe(
                *(16384 * row[:2]).round().astype(int).tolist(), round(seen - row @ belief.mean), 16 * sigma
            )
            gain = expected @ row / variance
            mean, expected = mean + gain * (seen - row @ mean), expected - np.outer(gain, gain) * variance
    return belief, mean, expected


@pytest.mark.parametrize(("push", "sigma"), [(256, 100), (40_000, 20), (40_000, 2000), (500_000, 500)])
def test_the_gaussian_follows_a_kalman_filter(push, sigma):
    belief, mean, expected = settled(np.random.default_rng(push + sigma), push, sigma)
    assert deviations_off(belief, mean, expected) < 0.1
    assert np.linalg.eigvals(np.linalg.solve(expected, covariance(belief))).real == pytest.approx(1, abs=0.1)


def test_a_handover_keeps_the_belief_in_few_bytes():
    belief, _, _ = settled(np.random.default_rng(0), 40_000, 100)
    site = load_site("walk", scheme="frugal")
    settings = Settings(node_settings(site, load_layout(site))[1])
    codec = FrugalCodec(
        settings.position_bits, settings.max_speed, settings.tuning["name_bits"], settings.id_bits
    )
    fields = {"heir": 2, "name": 7, "period": 100, "score": 9, "coasted": 3, "acked_periods": 5}
    fields |= {"variance": 64, "autocovariance": 8}
    given, heir = Handover(), Gaussian()
    vars(given).update(fields, mean=belief.mean, columns=belief.columns)
    payload = codec.put_handover(given, belief.spread(), belief.spread(2))
    taken = codec.get_handover(payload, 101)
    heir.assign(taken.mean, taken.columns)
    assert {name: getattr(taken, name) for name in fields} == fields
    assert len(payload) < 29
    assert deviations_off(heir, belief.mean, covariance(belief)) < 0.05
    assert np.linalg.eigvals(np.linalg.solve(covariance(belief), covariance(heir))).real == pytest.approx(
        1, abs=0.1
    )


def update(kind, places_m, target_m, prior_m, misfit_periods=0, silent_m=(), wrong=0):
    """The belief after exact readings from nodes at these offsets from the prior's mean, and the readings."""
    site = load_site("walk", {"sensor.kind": kind, "sensor.range_sigma_m": 0.3}, "frugal")
    settings = Settings(node_settings(site, load_layout(site))[1])
    kalman, belief, sensor = IteratedKalman(settings), Gaussian(), Model(settings.sensors[0])
    belief.reset(*CENTRE.tolist(), round(prior_m * METRE), METRE // 4)
    readings = []
    for index, place_m in enumerate([*places_m, *silent_m]):
        dx, dy = np.subtract(target_m, place_m).tolist()
        distance = round((math.hypot(dx, dy) + 7 * (index < wrong)) * METRE) if index < len(places_m) else -1
        who = Neighbour(index, *(CENTRE + METRE * np.array(place_m)).astype(int).tolist(), 0, 0, 0)
        reading = Reading(who, sensor, distance, angle(math.degrees(math.atan2(dy, dx))))
        reading.is_hit = distance >= 0 and kalman.gate(belief, reading)
        reading.prepare()
        readings.append(reading)
    kalman.update(belief, readings, misfit_periods, False, 0)
    return belief, readings


def place_m(belief):
    return (np.array(belief.mean[:2]) / 16 - CENTRE) / METRE


@pytest.mark.parametrize("kind", ["range", "range-bearing"])
@pytest.mark.parametrize("seed", range(4))
def test_twenty_samples_give_the_posterior_of_a_hundred_thousand(kind, seed):
    random = np.random.default_rng(seed)
    places_m, target_m = random.uniform(-8, 8, (3, 2)), random.normal(0, 0.5, 2)
    belief, _ = update(kind, places_m, target_m, 0.5)
    samples_m = random.normal(0, 0.5, (100_000, 2))
    seen, sampled = ((points[..., None, :] - places_m) @ [1, 1j] for points in (target_m, samples_m))
    cost = ((abs(sampled) - abs(seen)) / 0.3) ** 2 + ("bearing" in kind) * (
        np.angle(sampled / seen, deg=True) / 2
    ) ** 2
    weights = np.exp(-cost.sum(axis=1) / 2)
    expected = np.cov(16 * METRE * samples_m.T, aweights=weights)
    mean = 16 * (CENTRE + METRE * np.average(samples_m, axis=0, weights=weights))
    assert deviations_off(belief, mean, expected) < 0.25
    assert np.trace(covariance(belief)[:2, :2]) == pytest.approx(np.trace(expected), rel=0.25)


RING_M = [(6, 0), (2, 6), (-5, 3), (-4, -5), (3, -6)]


def test_one_wrong_reading_is_left_out():
    belief, readings = update("range", RING_M, (0.2, 0.1), 0.4, wrong=1)
    assert [reading.is_hit for reading in readings] == [0, 1, 1, 1, 1]
    assert place_m(belief) == pytest.approx([0.2, 0.1], abs=0.1)


def test_readings_that_agree_on_another_place_are_followed_as_a_turn():
    belief, readings = update("range-bearing", RING_M, (2, -2), 0.3)
    assert all(reading.is_hit for reading in readings)
    assert place_m(belief) == pytest.approx([2, -2], abs=0.1)
    assert belief.mean[2] > 16 * METRE


@pytest.mark.parametrize("side", [1, -1])
def test_silence_rules_out_the_mirror_image(side):
    belief, _ = update(
        "range", [(-3, 0), (3, 0)], (0, 5 * side), 5, misfit_periods=2, silent_m=[(0, -14 * side)]
    )
    assert place_m(belief) == pytest.approx([0, 5 * side], abs=0.3)

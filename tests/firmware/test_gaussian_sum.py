"""The square-root kernels against a float Kalman filter, and the Gaussian sum against 200,000 particles."""

import math
from array import array

import numpy as np
import pytest

from swarmtrack.provision.node_settings import node_settings
from swarmtrack.site import load_layout, load_site
from swarmtrack.wire.units import angle
from swarmtrack_firmware.filters import hypothesis as kernels
from swarmtrack_firmware.filters.evidence import OUTLIER, Evidence, Reading
from swarmtrack_firmware.filters.gaussian import Gaussian
from swarmtrack_firmware.filters.gaussian_sum import GaussianSum
from swarmtrack_firmware.filters.hypothesis import COST, ROW, XX, new_hypothesis
from swarmtrack_firmware.net.neighbours import Neighbour
from swarmtrack_firmware.settings import Settings, load
from swarmtrack_protocol.messages.frugal import FrugalCodec, Handover

METRE = 512  # position units on the site of `walk`
CENTRE = np.array([40_000, 40_000])
MOVE = np.eye(5) + np.eye(5, k=3)
PUSHED = np.ix_([0, 1, 3, 4], [0, 1, 3, 4])
SIGNAL = {"sensor.dbm_at_1m": -50, "sensor.path_exponent": 2.5, "sensor.rssi_sigma_db": 3}


def moments(row):
    factor = np.zeros((5, 5))
    factor[np.tril_indices(5)] = row[XX:COST]
    return np.array(row[:XX], float), factor @ factor.T


def assert_alike(found, expected, deviations=0.1, variance=0.1):
    miss = found[0] - expected[0]
    assert math.sqrt(miss @ np.linalg.solve(expected[1], miss)) < deviations
    assert np.linalg.eigvals(np.linalg.solve(expected[1], found[1])).real == pytest.approx(1, abs=variance)


def settled(random, push, sigma):
    """A hypothesis, and the Kalman filter's moments, after the same 30 steps."""
    hypothesis = new_hypothesis()
    kernels.widen(hypothesis, kernels.POWER, 16384)
    kernels.restart(hypothesis, *(16 * CENTRE).tolist(), 4 * sigma, sigma)
    mean, expected = moments(hypothesis)
    for _ in range(30):
        kernels.coast(hypothesis)
        kernels.accelerate(hypothesis, push)
        mean, expected = MOVE @ mean, MOVE @ expected @ MOVE.T
        expected[PUSHED] += push**2 * np.kron([[1 / 3, 1 / 2], [1 / 2, 1]], np.eye(2))
        for turn, age in random.uniform(0, [math.tau, 0.5], (2, 2)):
            direction = np.array([math.cos(turn), math.sin(turn)])
            line = array("i", (16384 * np.r_[direction, sigma / 9000, -age * direction, [0] * 5]).astype(int))
            row = np.array(line[:5]) / 16384
            variance = row @ expected @ row + sigma**2
            seen = row @ mean + random.normal(0, math.sqrt(variance))
            assert kernels.project(hypothesis, line) == pytest.approx((variance - sigma**2) ** 0.5, rel=0.05)
            kernels.observe(
                hypothesis, line, round(16384 * (seen - row @ hypothesis[:5]) / variance**0.5), sigma
            )
            gain = expected @ row / variance
            mean, expected = mean + gain * (seen - row @ mean), expected - np.outer(gain, gain) * variance
    return hypothesis, (mean, expected)


@pytest.mark.parametrize(("push", "sigma"), [(64, 1600), (2500, 320), (2500, 32_000), (31_000, 8000)])
def test_the_kernels_follow_a_kalman_filter(push, sigma):
    hypothesis, expected = settled(np.random.default_rng(push + sigma), push, sigma)
    assert_alike(moments(hypothesis), expected)


@pytest.mark.parametrize("behind", [0, 300, -900, 3000])
def test_a_merge_keeps_weight_mean_and_covariance(behind):
    pair = [settled(np.random.default_rng(seed), 300, 1000 + 2000 * seed)[0] for seed in range(2)]
    pair[1][COST] = behind
    weights = np.array([1, 2 ** (-behind / 256)])
    means, covariances = map(np.array, zip(*map(moments, pair), strict=True))
    within = np.average(covariances, axis=0, weights=weights)
    between = np.cov(means.T, aweights=weights, ddof=0)
    kernels.merge(*pair)
    assert_alike(moments(pair[0]), (np.average(means, axis=0, weights=weights), within + between))
    assert pair[0][COST] == pytest.approx(-256 * math.log2(weights.sum()), abs=5)


def test_the_gaussian_of_plug_ins_follows_a_kalman_filter():
    belief = Gaussian()
    belief.reset(*CENTRE.tolist(), 400, 100)
    belief.predict(2560)
    assert belief.observe(16384, 0, 3000, 1600) == pytest.approx(6790, rel=0.01)
    motion = np.eye(4) + np.eye(4, k=2)
    prior = motion @ np.diag([6400**2] * 2 + [1600**2] * 2) @ motion.T
    prior += 160**2 * np.kron([[1 / 3, 1 / 2], [1 / 2, 1]], np.eye(2))
    gain = prior[0] / (prior[0, 0] + 1600**2)
    factor = np.array([column[:4] for column in belief.columns], float).T
    expected = np.r_[16 * CENTRE, 0, 0] + 3000 * gain, prior - np.outer(gain, prior[0])
    assert_alike((np.array(belief.mean), factor @ factor.T), expected, 0.01, 0.01)


class Scene:
    """One track on the site of `walk`, with nodes and target at offsets in metres from its first guess."""

    def __init__(self, kind, prior_m=None, changes=()):
        changes = SIGNAL | {"sensor.kind": kind, "sensor.range_sigma_m": 0.3} | dict(changes)
        site = load_site("walk", changes, "frugal")
        self.settings = Settings(node_settings(site, load_layout(site))[1])
        self.sensors = [load(entry["model"], "Model")(entry) for entry in self.settings.sensors]
        self.filter = GaussianSum(self.settings, self.sensors)
        self.belief = self.filter.guess(*(16 * CENTRE).tolist(), 1)
        if prior_m:
            kernels.restart(self.belief, *(16 * CENTRE).tolist(), round(16 * METRE * prior_m), 4 * METRE)
            self.belief[COST] = 0

    def update(self, places_m, target_m, silent_m=(), errors_m=(), scale=1):
        """By exact readings but for the first few, and returns their residuals in the order of the nodes."""
        readings = []
        for index, place_m in enumerate([*places_m, *silent_m]):
            dx, dy = np.subtract(target_m, place_m).tolist()
            distance_m = scale * math.hypot(dx, dy) + sum(errors_m[index : index + 1])
            distance = round(distance_m * METRE) if index < len(places_m) else -1
            node = Neighbour(index, *(CENTRE + METRE * np.array(place_m)).astype(int).tolist(), 0, 0, 0)
            readings.append(Reading(node, distance, angle(math.degrees(math.atan2(dy, dx))), 0, 0))
        evidence = Evidence(readings, self.sensors, 16)
        self.filter.make_room(1)
        while self.filter.update(self.belief, evidence, False) is None:
            pass
        self.belief = self.filter.posterior.belief()
        residuals = dict(
            zip(evidence.readings, evidence.review(self.filter.posterior.hypotheses[0]), strict=True)
        )
        return [residuals[reading] for reading in readings]

    def place_m(self):
        mean, covariance = moments(self.belief)
        return (mean[:2] / 16 - CENTRE) / METRE, covariance[:2, :2] / (16 * METRE) ** 2


@pytest.mark.parametrize("kind", ["range", "bearing", "range-bearing"])
@pytest.mark.parametrize(("seed", "nodes"), [(0, 3), (1, 3), (2, 2), (3, 2)])
def test_twenty_hypotheses_give_the_posterior_of_200_000_particles(kind, seed, nodes):
    random = np.random.default_rng(seed)
    places_m, target_m = random.uniform(-4, 4, (nodes, 2)), random.normal(0, 1, 2)
    scene = Scene(kind, 2, {"motion.max_speed_m_s": 0.5})  # so a turn adds nothing
    scene.update(places_m, target_m)
    samples_m = random.normal(0, 2, (200_000, 2))
    seen, sampled = ((points[..., None, :] - places_m) @ [1, 1j] for points in (target_m, samples_m))
    cost = ("range" in kind) * ((abs(sampled) - abs(seen)) / 0.3) ** 2
    cost += ("bearing" in kind) * (np.angle(sampled / seen, deg=True) / 2) ** 2
    weights = np.exp(-cost.sum(axis=1) / 2)
    expected = np.average(samples_m, axis=0, weights=weights), np.cov(samples_m.T, aweights=weights)
    assert_alike(
        scene.place_m(), expected, 0.3, 0.4 if nodes > 2 else 0.6
    )  # two rings may meet in a long sliver


@pytest.mark.parametrize("side", [1, -1])
def test_a_mirror_image_lives_until_a_silence_rules_it_out(side):
    pair_m, target_m = [(-3, 0), (3, 0)], (0, 5 * side)
    scene = Scene("range")
    for _ in range(10):
        scene.update(pair_m, target_m)
        scene.filter.predict(scene.belief)
    scene.update(pair_m, target_m)
    mean_m, covariance_m2 = scene.place_m()
    assert abs(mean_m[1]) < 1 and covariance_m2[1, 1] == pytest.approx(25, rel=0.1)
    for _ in range(2):
        scene.filter.predict(scene.belief)
        scene.update(pair_m, target_m, silent_m=[(-1, -12 * side), (1, -12 * side)])
    assert scene.place_m()[0] == pytest.approx(target_m, abs=0.1)  # fails if the weights are ignored


RING_M = [(6, 0), (2, 6), (-5, 3), (-4, -5), (3, -6)]


def test_one_wrong_reading_is_left_out():
    scene = Scene("range", 0.4)
    residuals = scene.update(RING_M, (0.2, 0.1), errors_m=[7])
    assert [residual == OUTLIER for residual in residuals] == [1, 0, 0, 0, 0]
    assert scene.place_m()[0] == pytest.approx([0.2, 0.1], abs=0.1)


def test_readings_that_agree_on_another_place_are_followed_as_a_turn():
    scene = Scene("range-bearing", 0.3)
    assert OUTLIER not in scene.update(RING_M, (2, -2))
    assert scene.place_m()[0] == pytest.approx([2, -2], abs=0.1)
    assert scene.belief[kernels.VX] > 16 * METRE


@pytest.mark.parametrize("weaker_db", [0, 15, -10])
def test_a_tags_power_is_learnt(weaker_db):
    scene = Scene("rssi")
    for _ in range(20):
        scene.filter.predict(scene.belief)
        scene.update(RING_M, (2, 1), scale=10 ** (weaker_db / 25))
    assert scene.place_m()[0] == pytest.approx([2, 1], abs=0.5)
    assert -10 * scene.belief[kernels.POWER] / 16384 == pytest.approx(weaker_db, abs=1)


def test_a_handover_keeps_the_rivals_in_few_bytes():
    scene = Scene("range")
    scene.update([(-3, 0), (3, 0)], (0, 5))
    settings = scene.settings
    codec = FrugalCodec(settings.position_bits, settings.max_speed, 0, settings.id_bits)
    fields = {"heir": 2, "name": 7, "period": 100, "state": 4, "coasted": 3, "acked_periods": 5}
    fields |= {"variance": 64, "autocovariance": 8}
    single, _ = settled(np.random.default_rng(0), 2500, 1600)
    for belief, rows in (single[:ROW], 1), (scene.filter.handed(scene.belief), 5):
        given = Handover()
        vars(given).update(fields, belief=belief)
        payload = codec.put_handover(given)
        taken = codec.get_handover(payload, 101)
        assert {name: getattr(taken, name) for name in fields} == fields
        assert len(taken.belief) == rows * ROW and len(payload) <= 7 + 34 * rows
        for start in range(0, len(belief), ROW):
            found, expected = (moments(each[start : start + ROW]) for each in (taken.belief, belief))
            for _, covariance in found, expected:
                covariance[2, 2] += 1  # ranges have no power
            assert_alike(found, expected, 0.05)
            assert taken.belief[start + COST] == pytest.approx(belief[start + COST], rel=0.02)

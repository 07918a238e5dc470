"""The Gaussian and the plain particle filter, against Bayes' rule on a fine grid."""

from types import SimpleNamespace

import numpy as np
import pytest

from swarmtrack_firmware.intmath import Random
from swarmtrack_firmware.schemes.csifp.fusion import Fusion
from swarmtrack_firmware.schemes.csifp.gaussian_particle_filter import GaussianParticleFilter
from swarmtrack_firmware.schemes.csifp.particle_filter import ParticleFilter
from swarmtrack_protocol.kinds import MAX_PAYLOAD_BYTES
from swarmtrack_protocol.messages.csifp import HANDOVER, HANDOVER_BYTES, encode

FILTERS = [GaussianParticleFilter, ParticleFilter]
CENTRE = 200_000  # past 16 bits, so that a handover must restore the high ones
SENSORS = CENTRE + np.array([(1500, 200), (-900, 1400), (-500, -1700)])
PUSH = 256 * 22


def make_node(seed=1, mean_fusion=0):
    settings = SimpleNamespace(
        x=CENTRE + 3000,
        y=CENTRE - 3000,
        max_speed=800,
        field=[0, 0, 2**20, 2**20],
        tuning={"mean_fusion": mean_fusion},
    )
    return SimpleNamespace(settings=settings, random=Random(seed))


def readings_of(place, sigma):
    return [(round(np.hypot(*(place - sensor))), sigma, *sensor.tolist()) for sensor in SENSORS]


def started(kind, node, count=600):
    particles = kind(node, count, PUSH)
    particles.reset([CENTRE, CENTRE, 0, 0], 100, node.settings.max_speed // 3)
    return particles


@pytest.mark.parametrize("kind", FILTERS)
@pytest.mark.parametrize("mean_fusion", [0, 1])
def test_update_follows_bayes_rule(kind, mean_fusion):
    readings = readings_of(np.array([CENTRE + 90, CENTRE - 60]), 60)
    x, y = np.meshgrid(*[CENTRE + np.arange(-500, 501, 5)] * 2)
    prior = np.exp(-((x - CENTRE) ** 2 + (y - CENTRE) ** 2) / 2e4)
    each = [np.exp(-(((np.hypot(x - sx, y - sy) - d) / sigma) ** 2) / 2) for d, sigma, sx, sy in readings]
    weights = (
        sum(prior * one / (prior * one).sum() for one in each) if mean_fusion else prior * np.prod(each, 0)
    )
    mean = [np.average(axis, weights=weights) for axis in (x, y)]
    spread = np.sqrt(np.average((x - mean[0]) ** 2 + (y - mean[1]) ** 2, weights=weights))

    found = []
    for seed in range(12):
        node = make_node(seed * 7919 + 12345, mean_fusion)
        particles = started(kind, node)
        assert particles.update(Fusion(node.settings, readings))
        found.append([*particles.estimate()[:2], particles.spread()])
    assert np.mean(found, axis=0) == pytest.approx([*mean, spread], abs=5)


@pytest.mark.parametrize(
    ("kind", "count"), [(GaussianParticleFilter, 20), *((kind, 600) for kind in FILTERS)]
)
def test_velocity_is_learnt_from_places(kind, count):
    node = make_node()
    particles = started(kind, node, count)
    for step in range(12):
        particles.update(Fusion(node.settings, readings_of(CENTRE + step * np.array([90, -40]), 25)))
        particles.predict()
    assert particles.estimate()[2:] == pytest.approx([90, -40], abs=20)


@pytest.mark.parametrize("kind", FILTERS)
def test_impossible_readings_change_nothing(kind):
    node = make_node()
    particles = started(kind, node)
    before = particles.estimate()
    assert not particles.update(Fusion(node.settings, readings_of(np.array([CENTRE + 2000, CENTRE]), 20)))
    assert particles.estimate() == before


def test_only_the_three_strongest_readings_count():
    readings = [(distance, 1, 0, 0) for distance in (50, 10, 40, 20, 30)]
    assert [reading[0] for reading in Fusion(make_node().settings, readings).readings] == [10, 20, 30]


def test_a_fresh_reading_goes_before_a_stronger_one_that_is_held():
    readings = [(10, 9, 0, 0), (20, 1, 0, 0), (30, 2, 0, 0), (40, 3, 0, 0)]
    assert [reading[0] for reading in Fusion(make_node().settings, readings).readings] == [20, 30, 40]


def fragments(particles):
    pieces = [particles.export(0)]
    while not pieces[-1][1]:
        pieces.append(particles.export(len(pieces)))
    return pieces


@pytest.mark.parametrize(("kind", "bits"), [(GaussianParticleFilter, 272), (ParticleFilter, 43_248)])
def test_handover_has_the_size_in_table_3(kind, bits):
    states = [state for state, _ in fragments(started(kind, make_node()))]
    assert 8 * len(encode(HANDOVER, 0, 1, 1, (2,)) + b"".join(states)) == bits
    assert max(map(len, states)) + HANDOVER_BYTES <= MAX_PAYLOAD_BYTES


@pytest.mark.parametrize(
    ("kind", "kept"), [(GaussianParticleFilter, 1), (ParticleFilter, 1), (ParticleFilter, 2)]
)
def test_next_head_goes_on_from_the_same_belief_even_with_fragments_lost(kind, kept):
    node = make_node()
    old, new = started(kind, node), kind(make_node(2), 600, PUSH)
    for step in range(4):
        old.predict()
        old.update(Fusion(node.settings, readings_of(CENTRE + step * np.array([-70, 50]), 40)))
    for state, last in fragments(old)[::-kept][::-1]:
        new.adopt(state, last)
    for particles in (old, new):
        particles.predict()
    assert [*new.estimate(), new.spread()] == pytest.approx([*old.estimate(), old.spread()], abs=8)

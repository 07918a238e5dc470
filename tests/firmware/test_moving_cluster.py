"""The CSIFP paper's schemes, by what they put on the air."""

import functools
import math
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from swarmtrack.run import emulate
from swarmtrack.site import load_site
from swarmtrack_firmware.schemes.csifp import succession
from swarmtrack_firmware.schemes.csifp.head import Entry
from tests.host.acoustic_site import SMALL_ACOUSTIC

SCHEMES = ["csifp", "csip1", "csip2", "csip3", "pf1", "pf2"]
HEAD = SimpleNamespace(
    id=1,
    sensor=SimpleNamespace(reach=4800),
    settings=SimpleNamespace(x=0, y=0, range=9600, tuning={"alpha": 410, "beta": 307, "gamma": 307}),
)
places = st.tuples(st.integers(-6000, 6000), st.integers(-6000, 6000))


def run_with(scheme, settings):
    return emulate(load_site("csifp", SMALL_ACOUSTIC | settings, scheme), 1000)


@functools.cache
def plain(scheme):
    return run_with(scheme, {})


def sent(run, *kinds):
    air = run.air
    return np.isin(air.kind, [air.kind_names.index(kind) for kind in kinds])


def member(node, x, y, battery=65535):
    return Entry(node, 0, [x, y, 0, 0, battery])


@given(places, places, st.integers(0, 65535))
def test_attraction_is_equation_10(place, predicted, battery):
    assume(min(math.hypot(*place), math.hypot(*predicted)) > 200)
    cosine = np.dot(place, predicted) / math.hypot(*place) / math.hypot(*predicted)
    expected = 0.4 * cosine + 0.3 * (math.hypot(*place) / 9600) ** 2 + 0.3 * battery / 65535
    found = succession.attraction(HEAD, member(2, *place, battery), predicted) / 2**20
    assert found == pytest.approx(expected, abs=0.01)


def test_rules_for_the_next_head():
    rules = (succession.most_attractive, succession.farthest, succession.nearest)
    ahead, aside, near, itself = (
        member(2, 5500, 0),
        member(3, 4600, 3200),
        member(4, 3600, 0),
        member(1, 0, 0),
    )
    assert [rule(HEAD, [ahead, aside, near], (3500, 0)) for rule in rules] == [ahead, aside, near]
    assert [rule(HEAD, [itself, near], (3000, 0)) for rule in rules] == [None, None, near]
    assert [rule(HEAD, [], (3500, 0)) for rule in rules] == [None] * 3


@pytest.mark.parametrize("scheme", SCHEMES)
def test_scheme_tracks(scheme):
    assert plain(scheme).summary["coverage"] == 1
    assert plain(scheme).summary["rmse_m"] < 4


def test_the_loudest_node_is_elected_and_only_csip2_lets_the_others_compete():
    readings = plain("csifp").readings
    first = readings.time_s < 0.5
    claims = {
        name: plain(name).air.sender[sent(plain(name), "head-info") & (plain(name).air.time_s < 0.3)]
        for name in ("csifp", "csip2")
    }
    assert claims["csifp"].tolist() == [readings.node[first][readings.value[first].argmax()]]
    assert len(claims["csip2"]) == np.count_nonzero(readings.value[first] >= 1000 / 150**2 / 0.64)


def test_members_are_the_nodes_above_the_threshold_of_epsilon():
    run = plain("csifp")
    readings, data = run.readings, sent(run, "data", "data-degrade")
    energy = dict(zip(zip(readings.time_s.round(), readings.node, strict=True), readings.value, strict=True))
    members = set(zip(run.air.time_s[data] // 1, run.air.sender[data], strict=True))
    threshold = 1000 / 150**2 / 0.64
    assert min(energy[key] for key in members) > 0.99 * threshold
    assert (
        sum(value > threshold for value in energy.values()) - len(members) <= len(run.track) + 3
    )  # the heads


def test_dead_bands_shorten_messages_and_save_energy():
    wide = run_with("csifp", {"csifp.theta1_m": 12, "csifp.theta2_m": 15})
    none = run_with("csifp", {"csifp.theta1_m": 0, "csifp.theta2_m": 0})
    assert not sent(none, "data-degrade", "target-degrade").any()
    assert sent(wide, "data-degrade").sum() > sent(wide, "data").sum() / 2
    held = (np.diff(wide.track[:, 2:4], axis=0) == 0).all(axis=1)
    assert held.sum() > len(held) / 4
    assert wide.summary["energy_j"]["tracking"] < none.summary["energy_j"]["tracking"]


def test_a_node_short_of_energy_is_not_handed_the_task():
    assert sent(plain("csifp"), "handover").any()
    assert not sent(run_with("csifp", {"csifp.energy_threshold": 1}), "handover").any()


@pytest.mark.parametrize("scheme", ["csifp", "csip1", "pf1"])
@pytest.mark.parametrize(
    "faults",
    [
        {"radio.loss": 0.3},
        {"faults.crashes": [{"node": "leader", "at_s": 8.3}]},
        {"faults.crashes": [{"node": "leader", "at_s": 8.3, "for_s": 1}]},
        {"faults.crashes": [{"node": "all", "at_s": 6, "for_s": 2}]},
    ],
    ids=["loss", "dead head", "rebooted head", "power cut"],
)
def test_tracking_resumes_after_faults(scheme, faults):
    run = run_with(scheme, faults)
    late = run.track[run.score.row, 0] > 25
    assert late.sum() >= 9
    assert np.median(run.score.error_m[late]) < 5


@pytest.mark.parametrize("seed", [1289, 1364])
def test_twenty_particles_start_at_the_crossing_that_the_readings_favour(seed):
    site = load_site("csifp", {"csifp.particles": 20}, "csifp")
    assert emulate(site, seed).summary["rmse_m"] < 3  # on the mirror image it is over 10 m

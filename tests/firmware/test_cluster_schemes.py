"""ctci, tcat and dcttp in the emulator, on a small site with the paper's density."""

from pathlib import Path

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from swarmtrack.errors import InputError
from swarmtrack.run import Emulation, emulate
from swarmtrack.site import load_site
from swarmtrack_protocol.kinds import EVERYONE, FIRST_SCHEME_KIND
from swarmtrack_protocol.messages.ctci.clusters import ACTIVE, ANSWER, FIX, HANDOFF, LEAD

WOODS = Path(__file__).parents[3] / "shared/recordings/woods/scenario.toml"
SMALL = {
    "nodes.count": 64,
    "nodes.field_m": [40, 80],
    "nodes.sink_m": [20, 40],
    "target.start_m": [12, 8],
}


def small_site(scheme, settings=()):
    return load_site("ctci", SMALL | dict(settings), scheme)


def senders(run, kind):
    return run.air.sender[(run.air.kind == kind) & (run.air.time_s >= 0)]


@pytest.mark.parametrize("seed", range(3))
def test_cawt_makes_small_linked_clusters(seed):
    emulation = Emulation(small_site("ctci"), seed)
    emulation.advance(-1)
    nodes = [board.node for board in emulation.network.boards[1:]]
    places_m = emulation.layout.xy_m[1:]
    hears = np.linalg.norm(places_m[:, None] - places_m, axis=2) <= 15
    assert connected_components(hears)[0] == 1
    clusters = {node.id: node.scheme.clusters for node in nodes}
    for node, own in clusters.items():
        for _ in range(own.hops):
            assert hears[node - 1, clusters[node].uplink - 1]
            node = clusters[node].uplink
        assert own.hops <= 2 and node == own.cluster and clusters[node].hops == 0

    heads = np.array([own.hops == 0 for own in clusters.values()])
    assert hears[heads][:, heads].sum() == heads.sum()
    names = np.array([own.cluster for own in clusters.values()])
    gateways = np.array([own.is_gateway for own in clusters.values()])
    assert connected_components((names[:, None] == names) | hears & np.outer(gateways, gateways))[0] == 1
    assert [bool(node.routes.surcharge) for node in nodes] == (~(heads | gateways)).tolist()


def test_ctci_hands_one_sub_cluster_along_and_reports_its_cloud():
    run = emulate(small_site("ctci"), 0)
    assert run.summary["rmse_m"] < 1
    assert run.summary["coverage"] == 1
    assert run.summary["inside_95"] > 0.85
    assert 0.5 < run.summary["distortion_ratio"] < 0.65
    assert len(senders(run, LEAD)) < 1.3 * len(run.track) and len(senders(run, ANSWER)) < 2 * len(run.track)
    assert len(senders(run, HANDOFF)) > 3 and len(set(senders(run, LEAD))) > 3
    assert run.track[10:, 4:6].mean(axis=0) == pytest.approx([0.6, 2.5], abs=0.1)
    clouds = [final.rows[0].cloud for final in run.finals]
    assert all(len(cloud.contour) >= 3 and sum(cloud.shares) == pytest.approx(1) for cloud in clouds if cloud)
    assert sum(cloud is not None for cloud in clouds) >= 24


def test_tcat_sends_less_and_hears_from_one_cluster():
    ctci, tcat = (emulate(small_site(scheme), 1) for scheme in ("ctci", "tcat"))
    assert tcat.summary["rmse_m"] < 1.5
    assert len(senders(tcat, ACTIVE)) < len(senders(ctci, ACTIVE))
    for kind in (ANSWER, FIX):
        assert (
            tcat.air.size_bytes[tcat.air.kind == kind].max()
            < ctci.air.size_bytes[ctci.air.kind == kind].min()
        )


def test_dcttp_without_compression_gives_the_weighted_centroid():
    run = emulate(small_site("dcttp", {"ctci.compression_bound": 0}), 0)
    misses_m = []
    for time_s, _, *place_m in run.track[:, :4]:
        own = run.readings.time_s == time_s
        weights = 1 / np.maximum(run.readings.value[own], 0.5)
        centroid_m = np.average(run.layout.xy_m[run.readings.node[own]], axis=0, weights=weights)
        misses_m.append(np.linalg.norm(place_m - centroid_m))
    assert len(misses_m) == 26
    assert np.median(misses_m) < 0.02


@pytest.mark.parametrize(
    "settings",
    [
        {"sensor.kind": "bearing", "sensor.range_sigma_m": None},
        {"ctci.sub_cluster_size": 1},
        {"ctci.sub_cluster_size": 8, "tracking.samples": 90, "ctci.compression_bound": 0},
        {"tracking.samples": 4, "ctci.compression_bound": 16},
    ],
)
def test_ctci_tracks_at_the_ends_of_its_settings(settings):
    summary = emulate(small_site("ctci", settings), 0).summary
    assert summary["coverage"] == 1
    assert summary["rmse_m"] < 2.5


@pytest.mark.parametrize("scheme", ["ctci", "tcat", "dcttp"])
def test_loss_deaths_and_reboots_are_survived(scheme):
    role = "head" if scheme == "dcttp" else "leader"
    crashes = [{"node": role, "at_s": at_s} for at_s in (8.5, 12.1, 16.9)]
    faults = {"radio.loss": 0.3, "faults.reboot_share": 0.2, "faults.crashes": crashes}
    summaries = [emulate(small_site(scheme, faults), seed).summary for seed in range(6)]
    assert min(summary["network"]["crashes"] for summary in summaries) >= 3
    assert np.mean([summary["coverage"] for summary in summaries]) >= 0.95
    # A centroid is 2 to 4 m off with no fault at all.
    assert max(summary["rmse_m"] for summary in summaries) < (7 if scheme == "dcttp" else 2)


def test_a_dead_leader_is_replaced_in_the_next_period():
    run = emulate(small_site("ctci", {"faults.crashes": [{"node": "leader", "at_s": 10.5}]}), 0)
    after = next(final.rows[0] for final in run.finals if final.time_s == 11)
    assert after.cloud is not None
    assert np.hypot(after.x - run.truth.xy_m[11, 0], after.y - run.truth.xy_m[11, 1]) < 1.5


def test_dcttp_members_leave_a_dead_head():
    still = {"target.velocity_m_s": [0, 0], "target.start_m": [20, 30], "target.duration_s": 80}
    emulation = Emulation(small_site("dcttp", still), 0)
    emulation.advance(1)
    active = [emulation.network.boards[node].node.scheme for node in set(emulation.world.readings.node)]
    head = next(scheme.clusters.cluster for scheme in active if scheme.clusters.hops == 1)
    emulation = Emulation(small_site("dcttp", still | {"faults.crashes": [{"node": head, "at_s": 2}]}), 0)
    emulation.advance(80)
    for node in set(emulation.world.readings.node) - {head}:
        assert emulation.network.boards[node].node.scheme.clusters.cluster != head


def test_more_samples_than_a_packet_holds_are_refused():
    with pytest.raises(InputError, match=r"tracking\.samples.*at most 90"):
        emulate(small_site("ctci", {"tracking.samples": 91}))


@pytest.mark.skipif(not WOODS.exists(), reason="the recording is not here")
def test_ctci_follows_the_woods_recording():
    summary = emulate(load_site(WOODS, {"target.duration_s": 30}, "ctci")).summary
    assert summary["rmse_m"] < 0.15
    assert summary["coverage"] >= 0.95


@pytest.mark.parametrize("scheme", ["ctci", "tcat", "dcttp"])
def test_nonsense_from_a_keyholder_stops_no_node(scheme):
    emulation, random = Emulation(small_site(scheme), 0), np.random.default_rng(0)
    emulation.advance(0)
    nodes = [board.node for board in emulation.network.boards[1:]]
    for time_s in np.arange(0, 10, 0.01):
        emulation.advance(time_s)
        sender, hearer = random.choice(nodes, 2, replace=False)
        sender.clock.update()
        to = hearer.id if random.integers(2) else EVERYONE
        kind, payload = int(random.integers(FIRST_SCHEME_KIND, 16)), random.bytes(random.integers(40))
        sender.link.send(kind, payload, sender.settings.range, to)
    assert sum(node.link.malformed for node in nodes) > 0
    last = emulation.finish()
    assert np.linalg.norm(last.track[-1, 2:4] - last.truth.xy_m[-1]) < 6

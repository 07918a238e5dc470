"""Battery mode, on emulated boards whose clocks drift in their sleep."""

from collections import Counter

import pytest

from swarmtrack.run import Emulation
from swarmtrack.run.emulation import plain_node
from swarmtrack.site import load_site
from swarmtrack_firmware.net import wave_proofs
from swarmtrack_firmware.net.neighbours import Neighbour
from swarmtrack_protocol import kinds

DAY_S = 86_400
TAGS = [101, 102, 103]
# Two hops deep.
MEADOW = {
    "period_s": 300,
    "nodes": {
        "count": 7,
        "field_m": [1000, 400],
        "sink_m": [0, 200],
        "health_s": 21_600,
        "battery_j": 80_000,
    },
    "radio.range_m": 600,
    "sensor.driver.tags": TAGS,
    "tags": [],
    "target": {"duration_s": 6000, "push_m_s2": 0, "velocity_m_s": [0, 0]},
}


def meadow(changes=(), scheme="central", **options):
    return Emulation(load_site("herd", MEADOW | dict(changes), scheme), 0, **options)


def mean_power_w(emulation, board, from_s, until_s):
    emulation.advance(from_s)
    before_j = board.usage().spent_j
    emulation.advance(until_s)
    return (board.usage().spent_j - before_j) / (until_s - from_s)


@pytest.mark.parametrize("period_s", [300, 3600])
def test_tags_sleep_deeply_and_are_heard_in_every_period(period_s):
    emulation = meadow({"period_s": period_s, "target.duration_s": 20 * period_s})
    summary = emulation.finish().summary
    assert max(board.node.routes.route.hops for board in emulation.network.nodes) > 1
    assert summary["coverage"] == 1 and summary["network"]["delivery_ratio"] > 0.98
    assert all(board.boots > 20 for board in emulation.network.tags)
    lives_days = summary["batteries"]["life_days"]
    assert min(lives_days[str(tag)] for tag in TAGS) > 90 and lives_days["1"] > 200


def test_no_nonce_repeats_through_deep_sleeps_and_power_cuts():
    nonces = Counter()

    def watched(board, values, role):
        seal = board.cipher.seal
        if board.id in TAGS:
            board.seal = lambda nonce, *rest: nonces.update([nonce]) or seal(nonce, *rest)
        return plain_node(board, values, role)

    emulation = meadow(make_node=watched)
    network = emulation.network
    for board, time_s in zip(network.tags, (599.9, 1300, 1797), strict=True):  # just called, asleep, about to
        emulation.advance(time_s)
        network.cut_power(board)
        network.restore_power(board)
    assert {row[1] for row in emulation.finish().track if row[0] == 6000} == set(TAGS)
    assert len(nonces) > 60 and set(nonces.values()) == {1}


def test_margins_follow_the_drift_that_is_left():
    def margins_ms(drift_ppm):
        emulation = meadow({"hardware.times.sleep_drift_ppm": drift_ppm})
        emulation.advance(5000)
        nodes = [board.node for board in emulation.network.nodes]
        assert not any(node.sleep.misses for node in nodes)
        return [node.clock.margin_ms(300_000 - node.clock.age_ms()) for node in nodes]

    steady_ms, unsteady_ms = margins_ms(1000), margins_ms(10_000)
    assert max(steady_ms) < 100 < min(unsteady_ms) and max(unsteady_ms) < 1000  # unlearnt: 3000 ms


def test_boards_without_a_sink_search_within_their_budget_for_weeks_and_find_it_again():
    outage_s = 14 * DAY_S  # the ticks wrap after twelve days
    changes = {
        "period_s": 3600,
        "nodes.count": 3,
        "nodes.field_m": [400, 400],
        "faults.crashes": [{"node": "sink", "at_s": 0, "for_s": outage_s}],
        "target.duration_s": outage_s + 3 * DAY_S,
    }
    emulation = meadow(changes)
    node, tag = emulation.network.nodes[0], emulation.network.tags[0]
    assert 0.001 < mean_power_w(emulation, tag, 2 * DAY_S, 8 * DAY_S) < 0.0025
    assert mean_power_w(emulation, node, 8 * DAY_S, outage_s) < 0.0027 + 0.0025
    assert not any(board.node.clock.known for board in emulation.network.nodes)
    track = emulation.finish().track
    assert set(track[track[:, 0] == track[-1, 0], 1]) == set(TAGS)


def test_a_sink_that_restarts_rejoins_its_sleeping_network():
    emulation = meadow({"faults.crashes": [{"node": "sink", "at_s": 700, "for_s": 400}]})
    emulation.advance(600)
    epoch = emulation.network.boards[0].node.clock.epoch
    run = emulation.finish()
    assert emulation.network.boards[0].node.clock.epoch == epoch
    assert set(range(2400, 6001, 300)) <= set(run.track[:, 0])


def test_the_children_of_a_dead_relay_find_another():
    emulation = meadow({"nodes.count": 12})
    emulation.advance(0)
    network = emulation.network
    relay = max(network.nodes, key=lambda board: board.node.beacons.children)
    assert relay.node.beacons.children
    network.cut_power(relay)
    emulation.advance(3000)
    senders = set()
    sink = network.boards[0].node
    sink.deliver = lambda kind, payload: (
        kind == kinds.READINGS and senders.add(int.from_bytes(payload[:2]) >> 1)
    )
    emulation.advance(3600)
    readings = emulation.world_as_read().readings
    assert senders == set(readings.node[readings.time_s > 3000].tolist()) and len(senders) > 8


def test_a_report_goes_by_a_listening_neighbour_until_a_new_parent_listens():
    emulation = meadow()
    emulation.advance(0)
    routes = emulation.network.boards[1].node.routes
    parent, other = (Neighbour(node, 0, 0, 0, 100, link_cost=10) for node in (2, 3))
    parent.cost, parent.children, other.cost, other.children = 10, 0, 15, 1
    routes.neighbours.table[:] = [parent, other]
    routes.route.parent, routes.route.cost = parent, 20
    assert routes.next_hop() is other
    parent.children = 1
    assert routes.next_hop() is parent


def test_a_sensor_that_must_be_read_is_paid_for():
    def power_w(driver):
        changes = {
            "radio.profile": "espnow",
            "radio.battery_mode": True,
            "period_s": 10,
            "sensor.driver": driver,
        }
        changes |= {"nodes": {"count": 2, "field_m": [5, 5], "sink_m": [0, 0]}, "target.count": 0}
        emulation = Emulation(load_site("walk", changes | {"target.duration_s": 1000}), 0)
        return mean_power_w(emulation, emulation.network.nodes[0], 0, 1000)

    awake_w = 3.3 * (0.025 - 0.0008)
    assert power_w({"name": "ld2450"}) - power_w(None) == pytest.approx(0.025 * awake_w, rel=0.1)


def test_tags_sleep_deeply_again_once_the_sink_has_drawn_a_new_chain_of_proofs(monkeypatch):
    monkeypatch.setattr(wave_proofs, "_STRETCHES", 1)
    monkeypatch.setattr(wave_proofs, "_STRETCH_LINKS", 12)
    changes = {
        "sensor.driver.tags": list(range(101, 109)),
        "nodes.field_m": [600, 400],
        "target.duration_s": 9000,
    }
    emulation = meadow(changes)
    emulation.advance(9000)
    assert min(board.boots for board in emulation.network.tags) > 30

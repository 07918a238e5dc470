"""Time, routes, settings and security, on emulated networks."""

import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra

from swarmtrack.boards.bundle import bundle
from swarmtrack.run import Emulation, emulate
from swarmtrack.run.emulation import plain_node
from swarmtrack_protocol import kinds
from swarmtrack_protocol.link import header
from tests.firmware.sites import small


def nodes(emulation):
    return [board.node for board in emulation.network.boards]


def idle(duration_s, changes=()):
    return Emulation(small("walk", duration_s, changes, count=0), 1)


def test_routes_cost_little_more_than_dijkstras():
    emulation = Emulation(small("csifp", 1, count=0), 1)
    emulation.advance(0)
    sink, *others = all_nodes = nodes(emulation)
    places = np.array([(node.settings.x, node.settings.y) for node in all_nodes])
    distances = np.linalg.norm(places[:, None] - places, axis=2).astype(int)
    costs = np.array(sink.settings.reach_costs)[np.vectorize(sink.link.reach_code)(distances)]

    def route_cost(node):
        parent = node.id and node.routes.route.parent
        return costs[node.id, parent.id] + route_cost(all_nodes[parent.id]) if parent else 0

    assert sum(map(route_cost, others)) < 1.05 * dijkstra(costs, indices=0).sum()


def test_clocks_agree_for_hours_across_the_wrap_of_the_ticks():
    emulation = idle(7200, {"faults.tick_wrap_s": 3000})
    for time_s in range(0, 7200, 290):
        emulation.advance(time_s + 0.5)
        for node in nodes(emulation):
            node.clock.update()
            error_ms = 1000 * (node.clock.period - kinds.ORIGIN_PERIOD - time_s) + node.clock.phase_ms - 500
            assert abs(error_ms) < node.settings.guard_ms


@pytest.mark.parametrize("victim", ["sink", "all"])
def test_tracking_resumes_within_30_s_of_power_returning(victim):
    run = emulate(small("walk", 70, {"faults.crashes": [{"node": victim, "at_s": 10, "for_s": 20}]}), 1)
    times_s = run.track[:, 0]
    assert not ((times_s > 18) & (times_s < 30)).any()
    assert set(range(60, 71)) <= set(times_s)
    assert run.score.error_m[-10:].max() < 1.5


def test_a_route_is_found_round_dead_relays():
    emulation = Emulation(small("walk", 30, start_m=[5, 5], push_m_s2=0, velocity_m_s=[0, 0]), 1)
    emulation.advance(10.9)
    hop = next(node for node in nodes(emulation)[1:] if node.scheme.role == "leader").routes.route.parent
    while hop.id:
        board = emulation.network.boards[hop.id]
        hop = board.node.routes.route.parent
        board.power_off()
    assert emulation.finish().summary["coverage"] > 0.85


@pytest.mark.parametrize("crashes", [[], [{"node": "all", "at_s": 8, "for_s": 1}]])
def test_no_replayed_packet_changes_a_run(crashes):
    """All but challenges are played again to their hearers: at once, and much later."""
    site = small(
        "walk",
        45,
        {"nodes.count": 16, "nodes.field_m": [25, 25], "nodes.sink_m": [5, 5], "faults.crashes": crashes},
    )
    clean, heard = emulate(site, 2), []

    def replay(entry):
        board, packet = entry
        if board.index and board.node and board.node.clock.known and board.node.routes.route.parent:
            board.node.on_packet(packet)

    def tap(node, board):
        on_packet = node.on_packet

        def hear(packet):
            on_packet(packet)
            if (
                header.kind(packet) != kinds.CHALLENGE
                and node.clock.known
                and header.addressee(packet) in (node.id, kinds.EVERYONE)
            ):
                heard.append((board, packet))
                on_packet(packet)

        node.on_packet = hear
        return node

    emulation = Emulation(site, 2, make_node=lambda board, *rest: tap(plain_node(board, *rest), board))
    emulation.advance(40.99)
    earlier = list(heard)
    for entry in earlier:
        replay(entry)
    run = emulation.finish()
    assert len(earlier) > 1000
    assert run.serial == clean.serial
    assert run.air.time_s.tolist() == clean.air.time_s.tolist()


def test_a_replayed_challenge_draws_only_a_beacon():
    emulation, challenges = idle(20), []
    emulation.network.medium.observers.append(
        lambda _, sender, packet, *__: header.kind(packet) == kinds.CHALLENGE and challenges.append(packet)
    )
    emulation.advance(5)

    def state():
        return [(node.clock.epoch, node.clock.set_period, node.join.wave) for node in nodes(emulation)]

    before = state()
    for packet in challenges[:200]:
        nodes(emulation)[3].on_packet(packet)
    air = emulation.finish().air
    assert state() == before
    assert set(air.kind[air.time_s >= 5].tolist()) <= {kinds.BEACON, kinds.HEALTH, kinds.ACK}


BATTERY = {"radio.profile": "espnow", "radio.battery_mode": True}


def test_idle_radios_sleep_and_still_report_their_health():
    summary = idle(900, BATTERY).finish().summary
    assert summary["batteries"]["radio_on_share"] < 0.02
    assert summary["network"]["reports"] > 40
    assert summary["network"]["delivery_ratio"] > 0.9


@pytest.mark.parametrize("enter_s", [20, 22, 24])
def test_a_sleeping_network_tracks_a_new_target_within_10_s(enter_s):
    run = emulate(small("walk", 25, BATTERY, enter_s=enter_s, start_m=[8, 8]), enter_s)
    assert set(range(enter_s + 10, enter_s + 25)) <= set(run.track[:, 0])


def test_a_rebooted_node_rejoins_a_sleeping_network():
    emulation = idle(120, BATTERY | {"faults.crashes": [{"node": 5, "at_s": 10, "for_s": 5}]})
    emulation.advance(100)
    assert nodes(emulation)[5].routes.route.parent


@pytest.mark.parametrize(
    ("role", "unused"),
    [
        ("node", {"founder"}),
        ("sink", {"search", "routes", "reports", "health"}),
        ("tag", {"founder", "beacons", "routes", "reports", "duplicates", "health"}),
    ],
)
def test_a_role_carries_only_the_parts_that_it_uses(role, unused):
    files = bundle([f"swarmtrack_firmware.roles.{role}"]).values()
    parts = {path.stem for path in files if path.parent.name == "net"}
    assert "join" in parts and not parts & unused

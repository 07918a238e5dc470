"""The tag role, among emulated nodes."""

import numpy as np
import pytest

from swarmtrack.run.emulation import Emulation, emulate, plain_node
from swarmtrack.site import load_site
from swarmtrack_emulator.medium import AWAY
from swarmtrack_protocol import kinds
from swarmtrack_protocol.link import header
from tests.firmware.sites import starter_room

TAG = 101


class World:
    def __init__(self, small_site, **radio):
        sensor = {"kind": "rssi", "reach_m": 30, "dbm_at_1m": -40, "path_exponent": 2, "rssi_sigma_db": 4}
        sensor["driver"] = {"name": "tag", "tags": [TAG]}
        changes = {
            "sensor": sensor,
            "radio": {"range_m": 40} | radio,
            "target": {"tag": TAG, "waypoints_m": [[15, 15]], "speed_m_s": 1, "duration_s": 2000},
        }
        self.readings = []
        self.calls = []
        self.sent_kinds = set()
        self.emulation = Emulation(load_site(small_site, changes, "central"), 0, make_node=self.make_node)
        self.network = self.emulation.network
        self.network.medium.observers.append(self.observe)

    def make_node(self, board, values, node_class):
        node = plain_node(board, values, node_class)
        if board.id == 1:
            node.scheme.on_reading = lambda *reading: self.readings.append((self.emulation.now_s, *reading))
        return node

    def observe(self, now_s, sender, packet, *_):
        if sender.id == TAG:
            self.sent_kinds.add(header.kind(packet))
            self.calls += [packet] * (header.kind(packet) == kinds.READINGS)

    def heard_between(self, from_s, until_s):
        self.emulation.advance(until_s)
        return [reading for reading in self.readings if from_s <= reading[0] < until_s]

    def hold_tag_away(self):
        """Returns what ends that."""
        medium, move = self.network.medium, self.network.medium.move
        medium.move = lambda board, *_: move(board, AWAY)
        return lambda: delattr(medium, "move")


@pytest.fixture
def world(small_site):
    return World(small_site)


def test_a_tag_is_read_just_before_each_period_and_is_no_part_of_the_network(world):
    heard = world.heard_between(0.5, 40.5)
    assert 37 <= len(heard) <= 40  # a call may collide
    assert {(tag, bearing) for _, tag, _, bearing in heard} == {(TAG, 0)}
    assert all(-0.05 < time_s - round(time_s) <= 0.005 for time_s, *_ in heard)
    assert np.diff([reading[0] for reading in heard]).min() > 0.9
    assert world.sent_kinds == {kinds.CHALLENGE, kinds.READINGS}
    assert not any(board.node.join.neighbours.find(TAG) for board in world.network.boards)


def test_a_replayed_call_gives_no_reading(world):
    count = len(world.heard_between(-1000, 10.5))
    node = world.network.boards[1]
    node.read_signal = lambda _: 1000
    for call in world.calls:
        node.node.on_packet(call)
    assert len(world.readings) == count > 9


def test_a_tag_finds_a_network_that_restarted_while_it_was_away(world):
    world.emulation.advance(5)
    bring_back = world.hold_tag_away()
    for board in world.network.boards[:-1]:
        world.network.cut_power(board)
        world.network.restore_power(board)
    assert world.heard_between(10, 700) == []
    bring_back()
    assert len(world.heard_between(780.5, 800.5)) >= 18


def test_a_returning_tag_wakes_nodes_in_battery_mode(small_site):
    world = World(small_site, profile="espnow", battery_mode=True)
    assert len(world.heard_between(5.5, 25.4)) >= 18
    bring_back = world.hold_tag_away()
    assert world.heard_between(26.5, 200) == []
    assert world.network.boards[1].radio_on_s() < 120 + 20 + 30
    bring_back()
    assert len(world.heard_between(210.5, 230.5)) >= 18


def test_a_room_full_of_tags_is_heard_and_tracked(tmp_path):
    run = emulate(starter_room(tmp_path, "tag", "central", duration_s=11))
    assert len(run.readings.tag) >= 0.96 * 32 * 5 * 12  # five nodes, twelve periods; 0.97 to 1 by seed
    assert len(run.summary["targets"]) == 32
    assert min(target["coverage"] for target in run.summary["targets"].values()) > 0.8


@pytest.mark.parametrize("battery_mode", [False, True])
def test_a_tag_follows_the_waves_of_a_sink_that_has_restarted(small_site, battery_mode):
    world = World(small_site, profile="espnow", battery_mode=battery_mode)
    world.emulation.advance(5)
    sink, tag = world.network.boards[0], world.network.tags[0]
    world.network.cut_power(sink)
    world.network.restore_power(sink)
    assert len(world.heard_between(130.5, 150.5)) >= 18
    assert tag.node.join.proof == sink.node.link.proof

"""A tag board among emulated nodes, whose radios report a signal strength."""

import numpy as np
import pytest

from swarmtrack.provision.driver_settings import tag_settings
from swarmtrack.run.emulation import Emulation
from swarmtrack.site import load_site
from swarmtrack_firmware.roles.tag import Tag
from swarmtrack_firmware.settings import Settings
from swarmtrack_protocol import kinds
from swarmtrack_protocol.link import header

TAG = 9  # the small site's last board carries it
SIGNAL = (256 - 60) * 16


class HearingBoard:
    def __init__(self, board):
        self.board = board

    def __getattr__(self, name):
        return getattr(self.board, name)

    def signal(self):
        return SIGNAL


class Absent(HearingBoard):
    def send(self, packet, reach):
        pass


class World:
    def __init__(self, small_site, **radio):
        sensor = {"kind": "rssi", "reach_m": 30, "dbm_at_1m": -40, "path_exponent": 2, "rssi_sigma_db": 4}
        sensor["driver"] = {"name": "tag", "tags": [101]}  # the site may not name TAG, which is a node to it
        changes = {
            "sensor": sensor,
            "radio": {"range_m": 40} | radio,
            "target": {"count": 0, "duration_s": 2000},
        }
        self.readings = []
        self.calls = []
        self.sent_kinds = set()
        self.emulation = Emulation(load_site(small_site, changes, "central"), 0, make_node=self.make_node)
        self.network = self.emulation.network
        self.network.medium.observers.append(self.observe)

    def make_node(self, board, values, node_class):
        if board.id == TAG:
            return Tag(board, Settings(self.emulation.settings[0] | {"node": TAG}))
        node = node_class(HearingBoard(board), Settings(values))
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


@pytest.fixture
def world(small_site):
    return World(small_site)


def test_a_tag_is_read_just_before_each_period_and_is_no_part_of_the_network(world):
    heard = world.heard_between(0.5, 40.5)
    assert 37 <= len(heard) <= 40  # a call may collide
    assert {reading[1:] for reading in heard} == {(TAG, SIGNAL, 0)}
    assert all(-0.05 < time_s - round(time_s) <= 0.005 for time_s, *_ in heard)
    assert np.diff([reading[0] for reading in heard]).min() > 0.9
    assert world.sent_kinds == {kinds.CHALLENGE, kinds.READINGS}
    assert not any(board.node.join.neighbours.find(TAG) for board in world.network.boards)


def test_a_replayed_call_gives_no_reading(world):
    count = len(world.heard_between(-1000, 10.5))
    for call in world.calls:
        world.network.boards[1].node.on_packet(call)
    assert len(world.readings) == count > 10


def test_a_tag_finds_a_network_that_restarted_while_it_was_away(world):
    world.emulation.advance(5)
    *others, tag = world.network.boards
    tag.listen(False)
    for board in others:
        world.network.cut_power(board)
        world.network.restore_power(board)
    assert world.heard_between(10, 700) == []
    tag.listen(True)
    assert len(world.heard_between(780.5, 800.5)) >= 18


def test_a_returning_tag_wakes_nodes_in_battery_mode(small_site):
    world = World(small_site, profile="espnow", battery_mode=True)
    assert len(world.heard_between(0.5, 20.5)) >= 18
    tag = world.network.boards[-1]
    tag.node.link.board = Absent(tag)
    assert world.heard_between(21.5, 200) == []
    assert world.network.boards[1].radio_on_s() < 120 + 20 + 30
    tag.node.link.board = tag
    assert len(world.heard_between(210.5, 230.5)) >= 18


def test_tag_settings_start_a_tag(small_site):
    sensor = {"kind": "rssi", "reach_m": 30, "dbm_at_1m": -40, "path_exponent": 2, "rssi_sigma_db": 4}
    site = load_site(small_site, {"sensor": sensor | {"driver": {"name": "tag", "tags": [102, 101]}}})
    emulation = Emulation(site)
    tags = [
        Tag(emulation.network.boards[1], Settings(values)) for values in tag_settings(site, emulation.layout)
    ]
    assert [tag.id for tag in tags] == [101, 102]

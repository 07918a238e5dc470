"""Beacons and changed settings, against bytes written out by hand."""

import pytest

from swarmtrack_protocol import kinds
from swarmtrack_protocol.link import header
from swarmtrack_protocol.link.beacon import Beacon, encode_beacon
from swarmtrack_protocol.link.changes import encode_records

WORDS = bytes.fromhex("00000053 000000c0 141c0005 02060008")
MARK = bytes.fromhex("40 000f")


@pytest.mark.parametrize(("to", "challenge"), [(kinds.EVERYONE, b""), (3, b"12345678")])
def test_a_beacon_is_read_as_it_was_written(to, challenge):
    route = {"children": 3, "cost": 5, "hops": 6, "parent": 7, "scarcity": 5}
    assert encode_beacon(x=1, sensor=2, y=3, wave=4, phase_ms=8, **route) == WORDS
    packet = header.build(kinds.BEACON, 11, 0, 9, to, 0, 0) + bytes.fromhex("0000000a 0000000b")
    beacon = Beacon(packet, challenge + WORDS + MARK)
    names = ("x", "sensor", "y", "wave", "cost", "hops", "parent", "phase_ms", "sender", "epoch", "beat")
    assert [getattr(beacon, name) for name in names] == list(range(1, 12))
    assert (beacon.challenge, beacon.children, beacon.scarcity, beacon.mark) == (challenge, 3, 5, MARK)
    with pytest.raises(IndexError):
        Beacon(packet, challenge + WORDS[:-1])


def test_an_old_sinks_settings_are_written_as_it_reads_them():
    assert encode_records({3: (1 << 30) - 1, 1: 123}) == bytes.fromhex("004000007b 00ffffffff")

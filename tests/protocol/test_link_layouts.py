"""Beacons and changed settings, against bytes written out by hand."""

import pytest

from swarmtrack_protocol import kinds
from swarmtrack_protocol.link import header
from swarmtrack_protocol.link.beacon import Beacon, encode_beacon
from swarmtrack_protocol.link.changes import decode_changes, encode_changes

WORDS = bytes.fromhex("0000000a 000000c4 00000286 00070008")
CHANGES = bytes.fromhex("09 004000007b 00ffffffff")


@pytest.mark.parametrize(("to", "challenge"), [(kinds.EVERYONE, b""), (3, b"12345678")])
def test_a_beacon_is_read_as_it_was_written(to, challenge):
    assert encode_beacon(x=1, sensor=2, y=3, wave=4, cost=5, hops=6, parent=7, phase_ms=8) == WORDS
    packet = header.build(kinds.BEACON, 11, 0, 9, to, 0, 0) + bytes.fromhex("0000000a 0000000b")
    beacon = Beacon(packet, challenge + WORDS + CHANGES)
    names = ("x", "sensor", "y", "wave", "cost", "hops", "parent", "phase_ms", "sender", "epoch", "beat")
    assert [getattr(beacon, name) for name in names] == list(range(1, 12))
    assert (beacon.challenge, beacon.changes) == (challenge, CHANGES)
    with pytest.raises(IndexError):
        Beacon(packet, challenge + WORDS[:-1])


def test_changed_settings_are_read_as_they_were_written():
    values = {3: (1 << 30) - 1, 1: 123}
    assert encode_changes(9, values) == CHANGES
    assert decode_changes(CHANGES) == (9, values)
    assert decode_changes(b"") == (0, {})
    with pytest.raises(IndexError):
        decode_changes(CHANGES[:-1])

"""The link header, which travels in clear and is covered by the tag.

    byte 0     version 2, kind 4, low bits of the sender's beat 2
    byte 1     addressed 1, sequence within that beat 7
    bytes 2-3  reach code (bits 4-3) 2, sender 14
    bytes 4-5  reach code (bits 2-1) 2, addressee 14     } only if addressed
    byte 6     reach code (bit 0) 1, route check 7       }

A beat is a period, or a part of a long one: see the firmware's `net.clock`.
A route check of 0 marks a one-hop message; any other, a report on its way to the sink. Challenges and beacons
go on with an 8-byte stamp in clear, since their hearers may not know the time. The sealed payload and a
4-byte tag follow. The nonce is the stamp (epoch and beat, sent or not), header bytes 0-3, and a zero.
The tag also covers the site's whole fingerprint, which is not sent, so that a board flashed with another
scheme, width or scale is not misread.
"""

from struct import pack

from ..kinds import EVERYONE
from ..native import const

VERSION = const(0)  # 4, in two bits
TAG_BYTES = const(4)
STAMP_BYTES = const(8)
STAMP_FORMAT = ">II"
MAX_SEQUENCE = const(127)
UNACKNOWLEDGED = const(127)  # the route check of a report that wants no acknowledgement

_BROADCAST_BYTES = const(4)
_ADDRESSED_BYTES = const(7)
_ADDRESSED = const(0x80)
_LEAST_PACKET_BYTES = const(8)  # a broadcast's header and a tag


def build(kind: int, beat: int, sequence: int, sender: int, to: int, reach_code: int, check: int) -> bytes:
    first = (VERSION << 6) | (kind << 2) | (beat & 3)
    if to == EVERYONE:
        return pack(">BBH", first, sequence, sender)
    sender |= (reach_code >> 3) << 14
    to |= (reach_code & 6) << 13
    last = ((reach_code & 1) << 7) | check
    return pack(">BBHHB", first, _ADDRESSED | sequence, sender, to, last)


def nonce(stamp: bytes, packet: bytes) -> bytes:
    return pack("8s4sB", stamp, packet, 0)


def check_of(cost: int) -> int:
    """The route check of a report to a node whose route is believed to cost this much."""
    return cost % (UNACKNOWLEDGED - 1) + 1


def addressee(packet: bytes) -> int:
    """-1 where the bytes are no packet of this version. Nothing else may be read of those."""
    if len(packet) < _LEAST_PACKET_BYTES or (packet[0] >> 6) != VERSION:
        return -1
    return ((packet[4] & 0x3F) << 8) | packet[5] if packet[1] & _ADDRESSED else EVERYONE


def size(packet: bytes) -> int:
    return _ADDRESSED_BYTES if packet[1] & _ADDRESSED else _BROADCAST_BYTES


def kind(packet: bytes) -> int:
    return (packet[0] >> 2) & 0x0F


def beat(packet: bytes, near: int) -> int:
    """The sender's beat, taken to lie from two before `near` to one after it."""
    return near + ((packet[0] - near + 2) & 3) - 2


def sequence(packet: bytes) -> int:
    return packet[1] & MAX_SEQUENCE


def sender(packet: bytes) -> int:
    return ((packet[2] & 0x3F) << 8) | packet[3]


def reach_code(packet: bytes) -> int:
    return ((packet[2] >> 6) << 3) | ((packet[4] >> 6) << 1) | (packet[6] >> 7)


def route_check(packet: bytes) -> int:
    return packet[6] & 0x7F if packet[1] & _ADDRESSED else 0


def stamp(packet: bytes) -> bytes:
    """Of a challenge or a beacon."""
    start = size(packet)
    return packet[start : start + STAMP_BYTES]

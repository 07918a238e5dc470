"""The HEALTH report: `HEALTH_FIELDS`, and a tail that is sent only where it is not all zeros.

The tail holds the tables that have turned a target away since the node's last report, and the high bits of
its count of dropped packets.
"""

from ..bits import pack, unpack
from ..native import const

# node, parent, hops, battery (255 is full), settings version, low bits of the boot count, packets dropped
HEALTH_FIELDS = (14, 14, 7, 8, 8, 5, 8)

# Overflows, one bit each.
SIGHTINGS_FULL = const(1)  # the node senses more targets than it can keep readings of
TRACKS_FULL = const(2)  # it senses a target that no node leads, and leads all that it can
SECOND_TAG = const(4)  # it senses several tags, and its scheme follows one target

MAX_DROPPED = const(0xFFFFFF)  # the count stays here
_HEAD_BYTES = const(8)
_TAIL_FIELDS = (8, 16)  # overflows, the dropped count without its low byte


def encode_health(
    node: int, parent: int, hops: int, battery: int, version: int, boots: int, dropped: int, overflows: int
) -> bytes:
    dropped = min(dropped, MAX_DROPPED)
    head = pack(HEALTH_FIELDS, (node, parent, hops, battery, version, boots, dropped))
    return head + pack(_TAIL_FIELDS, (overflows, dropped >> 8)) if overflows or dropped >> 8 else head


def decode_health(payload: bytes) -> "list[int]":
    """The arguments of `encode_health`. A malformed report raises IndexError."""
    values = unpack(HEALTH_FIELDS, payload)
    tail = payload[_HEAD_BYTES:]
    overflows, dropped_high = unpack(_TAIL_FIELDS, tail) if tail else (0, 0)
    values[-1] |= dropped_high << 8
    return values + [overflows]

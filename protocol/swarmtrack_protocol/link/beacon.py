"""The BEACON, the CHALLENGE that asks for one, and the ACK of a report.

A beacon is four 32-bit words, since many nodes read each. In bits: x 24, sensor 3, children 3; y 24, the
parent's high 6; scarcity 3, the parent's low 8, cost 18; wave 6, hops 7, phase in the beat 16. A mark of
`update.packets` may follow. An addressed beacon answers a challenge, and starts with that challenge's stamp.

On a site with tag boards, the last word, the mark and the wave's proof go in clear, before the sealed rest.

A challenge's stamp is its sender's count of boots and of challenges, and its payload the reach code at which
to answer. An acknowledgement is the low byte of the sum of the report's bytes.
"""

import struct

from ..kinds import EVERYONE
from ..native import const
from . import header

NO_ROUTE = const(0x3FFFF)  # in place of a cost
MAX_HOPS = const(127)
WAVE_BITS = const(6)
MAX_CHILDREN = const(7)  # that are counted; a board that always listens tells of so many
PRIVATE_BYTES = const(12)  # the words of place and route
PROOF_BYTES = const(8)
MAX_SCARCITY = const(7)  # see the firmware's `net.scarcity`

_WORDS_BYTES = const(16)
_SENSOR_BITS = const(3)
_CHILDREN_BITS = const(3)
_PARENT_HIGH_BITS = const(6)
_PARENT_LOW_BITS = const(8)
_COST_BITS = const(18)
_HOPS_BITS = const(7)
_PHASE_BITS = const(16)


def encode_beacon(
    x: int,
    y: int,
    sensor: int,
    wave: int,
    children: int,
    cost: int,
    hops: int,
    parent: int,
    phase_ms: int,
    scarcity: int = 0,
) -> bytes:
    return struct.pack(
        ">IIII",
        (((x << _SENSOR_BITS) | sensor) << _CHILDREN_BITS) | children,
        (y << _PARENT_HIGH_BITS) | (parent >> _PARENT_LOW_BITS),
        (((scarcity << _PARENT_LOW_BITS) | (parent & 0xFF)) << _COST_BITS) | cost,
        (((wave << _HOPS_BITS) | hops) << _PHASE_BITS) | phase_ms,
    )


def private_end(packet: bytes) -> int:
    """Of the part of its payload that is always sealed."""
    return PRIVATE_BYTES if header.addressee(packet) == EVERYONE else header.STAMP_BYTES + PRIVATE_BYTES


def delay_beacon(payload: bytes, to: int, delay_ms: int) -> bytes:
    """The payload of the same beacon, sent so much later. Its phase may then lie past its beat's end."""
    end = _WORDS_BYTES if to == EVERYONE else header.STAMP_BYTES + _WORDS_BYTES
    phase_ms = struct.unpack_from(">H", payload, end - 2)[0] + delay_ms
    return payload[: end - 2] + struct.pack(">H", min(phase_ms, (1 << _PHASE_BITS) - 1)) + payload[end:]


class Beacon:
    """A beacon, read from its packet and unsealed payload. A short one raises IndexError."""

    def __init__(self, packet: bytes, payload: bytes) -> None:
        start = 0 if header.addressee(packet) == EVERYONE else header.STAMP_BYTES
        if len(payload) < start + _WORDS_BYTES:
            raise IndexError
        self.packet = packet
        self.sender = header.sender(packet)
        self.epoch, self.beat = struct.unpack(header.STAMP_FORMAT, header.stamp(packet))
        self.challenge = payload[:start]  # the stamp of the one that it answers, if any
        words = struct.unpack_from(">IIII", payload, start)  # type: tuple[int, ...]
        self.x, self.sensor = divmod(words[0] >> _CHILDREN_BITS, 1 << _SENSOR_BITS)
        self.children = words[0] & MAX_CHILDREN
        self.y, parent_high = divmod(words[1], 1 << _PARENT_HIGH_BITS)
        self.scarcity, parent_low = divmod(words[2] >> _COST_BITS, 1 << _PARENT_LOW_BITS)
        self.cost = words[2] & NO_ROUTE
        self.parent = (parent_high << _PARENT_LOW_BITS) | parent_low
        self.wave, self.hops = divmod(words[3] >> _PHASE_BITS, 1 << _HOPS_BITS)
        self.phase_ms = words[3] & 0xFFFF
        self.mark = payload[start + _WORDS_BYTES :]


def encode_challenge(boot: int, count: int, reach_code: int) -> "tuple[bytes, bytes]":
    """Its stamp and its payload."""
    return struct.pack(header.STAMP_FORMAT, boot, count), bytes((reach_code,))


def decode_challenge(packet: bytes, payload: bytes) -> "tuple[int, int, int]":
    """The arguments of `encode_challenge`."""
    boot, count = struct.unpack(header.STAMP_FORMAT, header.stamp(packet))
    return boot, count, payload[0]


def encode_ack(report: bytes) -> bytes:
    return bytes((sum(report) & 0xFF,))

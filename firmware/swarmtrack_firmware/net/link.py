"""Sealing and opening packets.

No nonce repeats: within an epoch a node's (period, sequence) only grows, and it keeps silent after booting
until every period that it may have used is over. No packet opens twice: it is good only in its own period and
the two beside it, and for those the last sequence of each sender is remembered.
"""

import struct

from swarmtrack_protocol.kinds import BEACON, EVERYONE
from swarmtrack_protocol.link import header
from swarmtrack_protocol.native import const

from ..intmath import isqrt

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..roles.node import Node

_STAMP_BYTES = const(8)
_MAX_SENDERS = const(96)  # a period
_NONCE_END = b"\0"  # CCM takes 13 bytes


class Link:
    def __init__(self, node: "Node") -> None:
        self.board = node.board
        self.duty = node.duty
        self.clock = node.clock
        self.settings = node.settings
        self.step = node.settings.range // 1024 + 1  # the reach of code 0
        self.fingerprint = struct.pack(">I", node.settings.site)
        self.dropped = 0
        self.begin_epoch()

    def begin_epoch(self) -> None:
        self.period = self.sequence = 0  # of the next packet
        # By the low bits of a period, the last sequence seen of each sender.
        self.table = [{}, {}, {}, {}]  # type: list[dict[int, int]]

    def reach_code(self, reach: int) -> int:
        """The least of the 32 codes that covers a reach."""
        return min(31, isqrt(reach // self.step))

    def reach(self, code: int) -> int:
        return (code + 1) * (code + 1) * self.step

    def airtime_us(self, size: int) -> int:
        return self.settings.packet_us + self.settings.byte_us * size

    def send(self, kind: int, payload: bytes, reach: int, to: int = EVERYONE, check: int = 0) -> None:
        """Send once, unacknowledged. Past 128 packets in a period the rest are dropped and counted."""
        clock = self.clock
        if clock.period > self.period:
            self.period = clock.period
            self.sequence = 0
        if self.sequence > 127:
            self.dropped += 1
            return
        self.transmit(kind, struct.pack(">II", clock.epoch, self.period), payload, reach, to, check)
        self.sequence += 1

    def transmit(self, kind: int, stamp: bytes, payload: bytes, reach: int, to: int, check: int) -> None:
        """Send under a stamp that the caller keeps unique."""
        reach = min(reach + 2, self.settings.range)  # places are rounded
        code = 0 if to == EVERYONE else self.reach_code(reach)
        clear = header.build(kind, stamp[7], self.sequence & 127, self.settings.node, to, code, check)
        nonce = stamp + clear[:4] + _NONCE_END
        if kind <= BEACON:
            clear += stamp
        if self.duty:
            self.duty.on_send(kind, check)
        self.board.send(clear + self.board.seal(nonce, clear + self.fingerprint, payload), reach)

    def open_stamped(self, packet: bytes) -> "tuple[bytes, bytes | None]":
        """A challenge's or a beacon's stamp and, if authentic, its payload. It may be a replay."""
        start = header.size(packet)
        end = start + _STAMP_BYTES
        stamp = packet[start:end]
        if len(packet) < end + header.TAG_BYTES:
            return stamp, None
        nonce = stamp + packet[:4] + _NONCE_END
        return stamp, self.board.unseal(nonce, packet[:end] + self.fingerprint, packet[end:])

    def open(self, packet: bytes) -> "bytes | None":
        """The payload of an authentic packet that is heard for the first time."""
        clock = self.clock
        period = clock.period + (packet[0] - clock.period + 2 & 3) - 2
        start = header.size(packet)
        nonce = struct.pack(">II", clock.epoch, period) + packet[:4] + _NONCE_END
        payload = self.board.unseal(nonce, packet[:start] + self.fingerprint, packet[start:])
        return payload if payload is not None and self.is_fresh(packet, period) else None

    def is_fresh(self, packet: bytes, period: int) -> bool:
        """Whether an authentic packet of this epoch is new; from here on it is not."""
        if not -1 <= period - self.clock.period <= 1:
            return False
        seen = self.table[period & 3]
        if seen.get(EVERYONE) != period:
            seen.clear()
            seen[EVERYONE] = period
        sender = header.sender(packet)
        sequence = packet[1] & 127
        if sender in seen:
            if sequence <= seen[sender]:
                return False
        elif len(seen) > _MAX_SENDERS:
            self.dropped += 1  # forgetting another sender instead would let its packets in again
            return False
        seen[sender] = sequence
        return True

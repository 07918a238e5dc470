"""One hop: sealing and sending packets, and opening those that concern this board.

No nonce repeats: within an epoch a node's (beat, sequence) only grows, and it keeps silent after booting
until every beat that it may have used is over. No packet opens twice: it is good only in its own beat and
the two beside it, and for those the last sequence of each sender is remembered. Challenges and beacons are
the exception: they come with their own stamp, and are passed on once authentic, though they may be replays.
"""

import struct

from swarmtrack_protocol.kinds import BEACON, EVERYONE
from swarmtrack_protocol.link import header
from swarmtrack_protocol.link.beacon import delay_beacon
from swarmtrack_protocol.native import const

from ..intmath import isqrt

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any  # noqa: F401

    from ..board import Board
    from ..settings import Settings
    from .clock import Clock

    OnMessage = Callable[[int, int, bytes, bytes], None]  # kind, addressee, packet, payload

_MAX_SENDERS = const(96)  # remembered of one beat, which bounds the heap
_REACH_CODES = const(32)
_REACH_MARGIN = const(2)  # position units, since places are rounded


class Link:
    def __init__(self, board: "Board", settings: "Settings", clock: "Clock", on_message: "OnMessage") -> None:
        self.board = board
        self.settings = settings
        self.clock = clock
        self.on_message = on_message
        self.on_send = None  # type: Callable[[int], None] | None  # told each packet's kind
        self.on_other = None  # type: Any  # given other packets, and strangers' stamps
        self.awaited = None  # type: int | None  # the node whose reports to others are opened too
        self.unwanted_kinds = 0  # a bit for each kind whose broadcasts are left unopened
        self.dropped = self.malformed = 0
        self._least_reach = settings.range // (_REACH_CODES * _REACH_CODES) + 1
        self._fingerprint = struct.pack(">I", settings.site)
        self.begin_epoch()

    def begin_epoch(self) -> None:
        self.beat = self.sequence = 0  # of the next packet
        # By the low bits of a beat: the last sequence of each sender, and under EVERYONE the beat itself.
        self._seen = [{}, {}, {}, {}]  # type: list[dict[int, int]]

    def reach_code(self, reach: int) -> int:
        """The least code that covers a reach."""
        return min(_REACH_CODES - 1, isqrt(reach // self._least_reach))

    def reach(self, code: int) -> int:
        return (code + 1) * (code + 1) * self._least_reach

    def airtime_us(self, size: int) -> int:
        return self.settings.packet_us + self.settings.byte_us * size

    def send(self, kind: int, payload: bytes, reach: int, to: int = EVERYONE, check: int = 0) -> None:
        """Send once, unacknowledged. Past 128 packets in a beat the rest are dropped and counted."""
        clock = self.clock
        if clock.beat > self.beat:
            self.beat = clock.beat
            self.sequence = 0
        if self.sequence > header.MAX_SEQUENCE:
            self.dropped += 1
            return
        self.transmit(
            kind, struct.pack(header.STAMP_FORMAT, clock.epoch, self.beat), payload, reach, to, check
        )
        self.sequence += 1

    def transmit(self, kind: int, stamp: bytes, payload: bytes, reach: int, to: int, check: int) -> None:
        """Send under a stamp that the caller keeps unique."""
        reach = min(reach + _REACH_MARGIN, self.settings.range)
        code = 0 if to == EVERYONE else self.reach_code(reach)
        sequence = self.sequence & header.MAX_SEQUENCE
        clear = header.build(kind, stamp[-1], sequence, self.settings.node, to, code, check)
        if kind <= BEACON:
            clear += stamp
        if self.on_send:
            self.on_send(kind)
        restamp = self._restamper(stamp, clear, payload, to) if kind == BEACON else None
        self.board.send(self.seal(stamp, clear, payload), reach, restamp)

    def _restamper(self, stamp: bytes, clear: bytes, payload: bytes, to: int) -> "Callable[[int], bytes]":
        return lambda delay_ms: self.seal(stamp, clear, delay_beacon(payload, to, delay_ms))

    def seal(self, stamp: bytes, clear: bytes, payload: bytes, key: bytes = b"") -> bytes:
        """The whole packet."""
        return clear + self.board.seal(header.nonce(stamp, clear), clear + self._fingerprint, payload, key)

    def unseal(self, stamp: bytes, packet: bytes, start: int, key: bytes = b"") -> "bytes | None":
        """The payload, which is sealed from `start` on."""
        clear = packet[:start] + self._fingerprint
        return self.board.unseal(header.nonce(stamp, packet), clear, packet[start:], key)

    def on_wave(self) -> None:
        """The board has taken up a wave, or begun one."""

    def on_packet(self, packet: bytes) -> None:
        to = header.addressee(packet)
        if to < 0:
            self.on_other(packet)
            return
        kind = header.kind(packet)
        if to == EVERYONE:
            if (self.unwanted_kinds >> kind) & 1:
                return
        elif to != self.settings.node and (
            self.awaited is None or header.sender(packet) != self.awaited or not header.route_check(packet)
        ):
            return
        self.clock.update()
        payload = self._open_stamped(packet) if kind <= BEACON else self.open(packet)
        if payload is not None:
            try:
                self.on_message(kind, to, packet, payload)
            except IndexError:
                self.malformed += 1
        elif kind <= BEACON:
            self.on_other(packet)

    def _open_stamped(self, packet: bytes) -> "bytes | None":
        start = header.size(packet) + header.STAMP_BYTES
        if len(packet) < start + header.TAG_BYTES:
            return None
        return self.unseal(header.stamp(packet), packet, start)

    def open(self, packet: bytes) -> "bytes | None":
        """The payload of an authentic packet that is heard for the first time."""
        clock = self.clock
        if not clock.known:
            return None
        beat = header.beat(packet, clock.beat)
        stamp = struct.pack(header.STAMP_FORMAT, clock.epoch, beat)
        payload = self.unseal(stamp, packet, header.size(packet))
        return payload if payload is not None and self.is_fresh(packet, beat) else None

    def is_fresh(self, packet: bytes, beat: int) -> bool:
        """Whether an authentic packet of this epoch is new; from here on it is not."""
        if not -1 <= beat - self.clock.beat <= 1:
            return False
        seen = self._seen[beat & 3]
        if seen.get(EVERYONE) != beat:
            seen.clear()
            seen[EVERYONE] = beat
        sender = header.sender(packet)
        sequence = header.sequence(packet)
        if sender in seen:
            if sequence <= seen[sender]:
                return False
        elif len(seen) > _MAX_SENDERS:
            self.dropped += 1  # forgetting another sender instead would let its packets in again
            return False
        seen[sender] = sequence
        return True

"""A node: hands each event from its board to the part that it concerns."""

import struct

from swarmtrack_protocol.bits import unpack
from swarmtrack_protocol.kinds import (
    ACK,
    BEACON,
    CHANGE_FIELDS,
    EVERYONE,
    HEALTH,
    READINGS,
    SINK,
    WAKE,
)
from swarmtrack_protocol.link import header
from swarmtrack_protocol.link.health import encode_health
from swarmtrack_protocol.native import const

from ..intmath import Random
from ..net.clock import Clock
from ..net.link import Link
from ..net.mesh import BEACON_TIMER, SEEK_TIMER
from ..net.tree import RETRY_TIMER, Tree
from ..scheme import FIRST_SCHEME_TIMER, Scheme
from ..settings import load

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any  # noqa: F401

    from ..board import Board
    from ..net.mesh import Neighbour
    from ..sensor import Sensor  # noqa: F401
    from ..settings import Settings

_HEALTH_TIMER = const(3)
_OVERFLOW_REPORT_MS = const(60000)  # between reports while a table overflows: prompt, yet little air


class Node:
    def __init__(self, board: "Board", settings: "Settings") -> None:
        self.board = board
        self.settings = settings
        self.id = settings.node
        self.random = Random(board.entropy())
        self.clock = Clock(board, settings.period_ms, settings.guard_ms)
        self.duty = load("swarmtrack_firmware.net.sleep", "Duty")(self) if settings.windows else None
        self.link = Link(self)
        self.neighbours = []  # type: list[Neighbour]  # the nearest first
        self.malformed = self.boot = 0
        self._greeted = False
        self._overflows = 0  # since the last health report
        self._is_overflowing = False  # so the next health report is due soon
        self._flashed = []  # type: list[tuple[str, int]]  # the tuning before any change
        if self.id == SINK:
            self.tree = load("swarmtrack_firmware.net.root", "Root")(self)  # type: Any
            self.scheme = Scheme(self)
            return
        self.tree = Tree(self)
        self.sensors = [load(entry["model"], "Model")(entry) for entry in settings.sensors]  # type: list[Sensor]
        self.sensor = self.sensors[settings.sensor]
        self.mount = load("swarmtrack_firmware.models.mount", "Mount")(self) if settings.mount else None
        self.begin()

    def begin(self) -> None:
        """Start the scheme that the settings call for."""
        if self.settings.tuning.get("stream"):
            self.scheme = load("swarmtrack_firmware.schemes.central.stream", "create")(self)
        else:
            self.scheme = load(self.settings.scheme, "create")(self)

    def start(self) -> None:
        stored = self.board.load("boot")
        # The count makes challenges unique, so a wiped board starts it at random.
        self.boot = struct.unpack(">I", stored)[0] + 1 if stored else self.board.entropy() >> 1
        self.board.store("boot", struct.pack(">I", self.boot))
        self.tree.start()

    def on_joined(self) -> None:
        self._greet()
        self.scheme.on_joined()

    def _greet(self) -> None:
        self._greeted = False
        self.board.set_timer(_HEALTH_TIMER, self.random.below(self.settings.greeting_ms))

    def neighbour(self, node: int) -> "Neighbour | None":
        for neighbour in self.neighbours:
            if neighbour.id == node:
                return neighbour
        return None

    def deliver(self, kind: int, payload: bytes) -> None:
        """A report has reached the sink."""

    def on_serial(self, data: bytes) -> None:
        """Bytes from the gateway, on the sink."""

    def on_reading(self, tag: int, level: int, bearing: int) -> None:
        if not self.clock.known:
            return
        if self.mount and not self.settings.tuning.get("stream"):
            level = self.mount.ground_level(level, bearing)
        if level >= 0:
            self.clock.update()
            if self.duty:
                self.duty.stay(2, 0)
            self.scheme.on_reading(tag, level, bearing + self.settings.heading & 65535)

    def on_timer(self, timer: int) -> None:
        self.clock.update()
        if self.duty and self.duty.takes(timer):
            return
        if timer >= FIRST_SCHEME_TIMER:
            if self.clock.known:
                self.scheme.on_timer(timer)
        elif timer == RETRY_TIMER:
            self.tree.retry()
        elif timer == BEACON_TIMER:
            self.tree.beacon()
        elif timer == SEEK_TIMER:
            self.tree.seek()
        elif timer == _HEALTH_TIMER and self.clock.known:
            self.report()

    def on_packet(self, packet: bytes) -> None:
        if len(packet) < 8 or packet[0] >> 6 != header.VERSION:
            return
        to = header.addressee(packet)
        tree = self.tree
        if to != self.id and to != EVERYONE and (not tree.queue or header.sender(packet) != tree.awaited):
            return
        self.clock.update()
        try:
            self.receive(packet, to)
        except IndexError:
            self.malformed += 1

    def receive(self, packet: bytes, to: int) -> None:
        kind = header.kind(packet)
        overheard = to not in (self.id, EVERYONE)
        routed = header.route_check(packet)
        if overheard and not routed:
            return
        if kind <= BEACON:
            self.tree.on_packet(packet)
            return
        payload = self.link.open(packet) if self.clock.known else None
        if payload is None:
            return
        sender = header.sender(packet)
        if overheard or kind == ACK:
            if sender == self.tree.awaited:
                self.tree.on_answer(kind, payload)
        elif routed:
            self.tree.on_report(packet, payload)
        elif kind == WAKE:
            if self.duty:
                self.duty.on_wake(sender)
        elif kind == READINGS:  # unrouted, it is a tag's call
            if self.id != SINK and self.board.signal():
                self.on_reading(sender, self.board.signal(), 0)
        else:
            self.scheme.on_message(kind, sender, to, payload)

    def settings_version(self) -> int:
        changes = self.tree.changes  # type: bytes
        return changes[0] if changes else 0

    def apply_changes(self) -> None:
        """Bring `tuning` in line with the changes heard, and confirm them by a health report."""
        tuning = self.settings.tuning
        streamed = tuning.get("stream")
        self._flashed = self._flashed or sorted(tuning.items())
        tuning.update(self._flashed)
        changes = self.tree.changes
        for start in range(1, len(changes), 5):
            index, value = unpack(CHANGE_FIELDS, changes[start : start + 5])
            tuning[self._flashed[index][0]] = value
        if tuning.get("stream") != streamed:
            for timer in range(FIRST_SCHEME_TIMER, 24):
                self.board.cancel_timer(timer)
            self.begin()
            self.scheme.on_joined()
        self._greet()

    def turn_away(self, overflow: int) -> None:
        """A table has no room for a target: tell the gateway soon. `overflow` is one of `health`'s."""
        self._overflows |= overflow
        if not self._is_overflowing:
            self._is_overflowing = True
            # Neighbours overflow together, so their reports are spread out.
            self.board.set_timer(_HEALTH_TIMER, self.random.below(self.settings.period_ms))

    def report(self) -> None:
        """Tell the gateway of this node's health."""
        tree = self.tree
        parent = tree.parent.id if tree.parent else EVERYONE
        battery = self.board.battery() >> 8
        dropped = self.link.dropped + self.board.dropped
        version = self.settings_version()
        tree.report(
            HEALTH,
            encode_health(self.id, parent, tree.hops, battery, version, self.boot, dropped, self._overflows),
        )
        self._is_overflowing = self._overflows != 0
        self._overflows = 0
        health_ms = self.settings.health_ms
        if self._is_overflowing:
            self.board.set_timer(_HEALTH_TIMER, min(health_ms, _OVERFLOW_REPORT_MS))
            return
        # After its greeting a node takes a phase at random, so that nodes that joined together spread out.
        self.board.set_timer(_HEALTH_TIMER, health_ms if self._greeted else self.random.below(health_ms))
        self._greeted = True

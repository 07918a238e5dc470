"""The sink's end of the tree: it founds epochs, starts waves and keeps the settings changed over the air."""

import struct

from swarmtrack_protocol.bits import pack, unpack
from swarmtrack_protocol.kinds import CHANGE_FIELDS, EVERYONE, ORIGIN_PERIOD
from swarmtrack_protocol.native import const

from .mesh import LAST_WAVE_PERIODS, SEEK_TIMER
from .tree import Tree

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..roles.node import Node

MAX_CHANGES = const(16)
_FIRST_WAVE_PERIODS = const(16)
_REJOIN_TRIES = const(3)


class Root(Tree):
    def __init__(self, node: "Node") -> None:
        super().__init__(node)
        self._wave_periods = _FIRST_WAVE_PERIODS
        # Stored changes apply only to the settings that they were made on, so flashing new ones clears them.
        flashed = node.settings.site_id
        for name in sorted(node.settings.tuning):
            flashed = (flashed >> 7 | (flashed & 127) << 23) ^ node.settings.tuning[name]
        self._flashed = struct.pack(">I", flashed)

    def start(self) -> None:
        super().start()
        self.node.clock.set(ORIGIN_PERIOD, 0)
        self.node.clock.known = False
        stored = self.node.board.load("changes") or b""
        self.changes = stored[4:] if stored[:4] == self._flashed else b""

    def origin_hint(self, period: int, phase_ms: int) -> None:
        """The host's time, from which a new epoch would count. A running network keeps its own."""
        clock = self.node.clock
        if not clock.known:
            clock.set(period, phase_ms)
            clock.known = False

    def publish(self, changes: "dict[int, int]") -> bool:
        """Add to the changed settings, by index among the sorted names of `tuning`. False if too many."""
        merged = {}
        for start in range(1, len(self.changes), 5):
            index, value = unpack(CHANGE_FIELDS, self.changes[start : start + 5])
            merged[index] = value
        merged.update(changes)
        if len(merged) > MAX_CHANGES:
            return False
        records = b"".join([pack(CHANGE_FIELDS, (index, merged[index])) for index in sorted(merged)])
        if records != self.changes[1:]:
            self.changes = bytes((self.node.settings_version() % 255 + 1,)) + records
            self.node.board.store("changes", self._flashed + self.changes)
        if self.node.clock.known:
            self._wave_periods = _FIRST_WAVE_PERIODS
            self._start_wave()
        return True

    def seek(self) -> None:
        node = self.node
        self._listening = True
        if node.clock.known:
            return self._start_wave()
        if self._informant:
            self._ask(self._informant[1], self._informant[0])
            self._informant = None
        elif self._seeks < _REJOIN_TRIES:
            self._seeks += 1
            self._ask(node.settings.range if self._seeks > 1 else node.settings.nearby, EVERYONE)
        else:
            stored = node.board.load("epoch")
            # A wiped sink starts at a random epoch, so that it does not repeat its earlier nonces.
            self.join(struct.unpack(">I", stored)[0] + 1 if stored else (node.board.entropy() >> 1) + 1)
            node.clock.known = True
            self._on_wave(0, b"")
            return self.on_joined()
        return node.board.set_timer(SEEK_TIMER, node.settings.spread_ms + 10 * node.settings.slot_ms)

    def _wants_time(self, epoch: int, period: int, cost: int) -> bool:
        return not self.node.clock.known

    def join(self, epoch: int) -> None:
        super().join(epoch)
        self.cost = 0
        stored = self.node.board.load("epoch")
        if not stored or struct.unpack(">I", stored)[0] < epoch:
            self.node.board.store("epoch", struct.pack(">I", epoch))

    def _on_wave(self, wave: int, changes: bytes) -> None:
        self.wave = wave
        self._start_wave()

    def _start_wave(self) -> None:
        node = self.node
        node.clock.set(node.clock.period, node.clock.phase_ms)
        self.wave = self.wave + 1 & 63
        self.beacon_soon()
        node.board.set_timer(SEEK_TIMER, self._wave_periods * node.settings.period_ms)
        self._wave_periods = min(4 * self._wave_periods, LAST_WAVE_PERIODS)

    def choose_parent(self) -> None:
        """The root has none."""

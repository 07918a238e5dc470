"""A tag in battery mode: it takes the time at each meeting, calls in a slot of its own, and sleeps between.

Where that is long it sleeps deeply, and so starts afresh. It saves its clock and every count that a nonce is
made of. The board gives them back only once, and after any other start the tag is silent as usual.
"""

import struct

from swarmtrack_protocol.kinds import BEACON, CHALLENGE, READINGS
from swarmtrack_protocol.link.beacon import PROOF_BYTES
from swarmtrack_protocol.native import const

from ...net.join import CURRENT, JOINED, SEARCHING
from ...net.sleep import Sleep
from ...net.sleep_clock import SleepClock
from ...timers import DEEP_SLEEP_TIMER, SEEK_TIMER, SLEEP_TIMER
from ..tag import Tag

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

    from swarmtrack_protocol.link.beacon import Beacon

    from ...board import Board
    from ...net.sleep import Span
    from ...settings import Settings

_SECOND_SHIFT = const(10)  # as in `sleep_clock`
_BOOT_MS = const(4000)  # allowed for waking from deep sleep, which takes about a second
_MAX_TRIES = const(8)  # as a node's: meetings and scans find the network, not challenges
_HEEDING_MEETINGS = const(4)  # once in so many it listens after its call, for word of an update
# What outlasts deep sleep, by part. The proof of its wave and the time come before them.
_SAVED = (
    ("", ("called_period",)),
    ("clock", ("epoch", "known", "trim", "doubt", "lessons", "carried_ms")),
    ("link", ("beat", "sequence")),
    ("join", ("boot", "count", "wave")),
    ("sleep", ("meeting", "misses", "hops", "rests")),
)


class SleepingTag(Tag):
    def __init__(self, board: "Board", settings: "Settings") -> None:
        clock = SleepClock(board, settings)
        super().__init__(board, settings, clock)
        self.sleep = Sleep(self, board, settings, clock)  # type: Sleep
        self.search.max_tries = (_MAX_TRIES, _MAX_TRIES)
        self.link.on_send = self._on_send

    def start(self) -> None:
        saved = self.board.take_saved() if self.settings.deep_sleep_ms else None
        if saved:
            self._resume(saved)
            self.updates.start()
        else:
            super().start()
            self.sleep.start()
        self._plan()

    def spans(self) -> "list[Span]":
        """Its radio must be running for the call."""
        wait_ms = self.clock.until(self.call_period, -self.call_ms)
        return [(wait_ms, wait_ms + 1)]

    def on_missed_meeting(self) -> None:
        """It goes on calling, by its own clock."""

    def on_timer(self, timer: int) -> None:
        self.clock.update()
        if timer == DEEP_SLEEP_TIMER:
            self._sleep_deeply()
        elif not (timer == SLEEP_TIMER or (timer == SEEK_TIMER and self.join.state == JOINED)):
            super().on_timer(timer)
        self._plan()

    def on_beacon(self, beacon: "Beacon", news: int) -> None:
        super().on_beacon(beacon, news)
        if news > CURRENT:
            self.sleep.on_wave(beacon.hops)
            self._plan()

    def on_message(self, kind: int, to: int, packet: bytes, payload: bytes) -> None:
        super().on_message(kind, to, packet, payload)
        if kind == BEACON and self.join.state != JOINED:  # it is about to challenge the sender
            self.sleep.prolong_meeting(self.settings.linger_ms)

    def _on_send(self, kind: int) -> None:
        settings = self.settings
        if kind == CHALLENGE:
            self.sleep.prolong_meeting(settings.linger_ms)
        elif kind == READINGS:
            meetings = 1 if self.updates.agent else _HEEDING_MEETINGS
            if not self.called_period % (meetings * settings.meeting_periods):
                self.sleep.stay_awake(settings.linger_ms)

    def _plan(self) -> None:
        self.sleep.plan()
        if self.settings.deep_sleep_ms and self._idle_ms() >= self.settings.deep_sleep_ms:
            self.board.set_timeout(DEEP_SLEEP_TIMER, 0)

    def _idle_ms(self) -> int:
        if self.updates.agent or self.join.state not in (JOINED, SEARCHING):
            return 0
        return self.sleep.first_span()[0]

    def _fields(self) -> "list[tuple[Any, str]]":
        return [(getattr(self, part) if part else self, name) for part, names in _SAVED for name in names]

    def _sleep_deeply(self) -> None:
        clock = self.sleep.clock
        delay_ms = self._idle_ms() - _BOOT_MS
        if delay_ms <= 0:
            return
        if clock.known:
            clock.carried_ms += clock.age_ms() + delay_ms
        values = [clock.period, clock.phase_ms + delay_ms]
        values += [int(getattr(part, name)) for part, name in self._fields()]
        trim_ms = ((delay_ms >> _SECOND_SHIFT) * clock.trim) >> _SECOND_SHIFT
        saved = self.join.proof + struct.pack(">" + "i" * len(values), *values)
        self.board.sleep_deeply(delay_ms - trim_ms, saved)

    def _resume(self, saved: bytes) -> None:
        fields = self._fields()
        self.join.proof = saved[:PROOF_BYTES]
        values = struct.unpack(">ii" + "i" * len(fields), saved[PROOF_BYTES:])
        self.clock.set(values[0], values[1] + self.board.now_ms())
        for (part, name), value in zip(fields, values[2:]):
            setattr(part, name, type(getattr(part, name))(value))  # a flag stays a bool
        self.join.state = JOINED if self.clock.known else SEARCHING
        if self.clock.known:
            self.plan_call()
        else:
            self.sleep.scan(0)
            self.search.wait(0)

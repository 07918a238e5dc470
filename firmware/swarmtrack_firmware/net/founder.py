"""The sink's way into the network: it rejoins one that still runs, or founds one, and then starts its waves.

An epoch that it founds is later than any that it has been in, so no nonce repeats and nodes prefer the new
one. Waves come ever further apart, and each node repeats each once.
"""

import struct

from swarmtrack_protocol.kinds import ORIGIN_PERIOD
from swarmtrack_protocol.link.beacon import WAVE_BITS
from swarmtrack_protocol.native import const

from ..timers import SEEK_TIMER
from .join import ANSWER, FOREIGN, INFORMED, JOINED, NEW_WAVE, SILENT, WAVE_PACES

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from swarmtrack_protocol.link.beacon import Beacon

    from ..board import Board
    from ..settings import Settings
    from .beacons import Beacons
    from .clock import Clock
    from .join import Join
    from .neighbours import Route

_REJOIN_TRIES = const(3)  # unanswered, they show that no network runs
_ANSWER_SLOTS = const(10)  # allowed for an answer, beyond the time that beacons are spread over
_FIRST_WAVE_PACES = const(16)  # soon, for the nodes that missed the news
_WAVE_GROWTH = const(4)  # four waves reach the settled interval


class Founder:
    def __init__(
        self,
        board: "Board",
        settings: "Settings",
        clock: "Clock",
        route: "Route",
        join: "Join",
        beacons: "Beacons",
    ) -> None:
        self.board = board
        self.settings = settings
        self.clock = clock
        self.route = route
        self.join = join
        self.beacons = beacons
        self.tries_left = _REJOIN_TRIES
        self._wave_paces = _FIRST_WAVE_PACES

    def start(self) -> None:
        self.join.start()
        self.propose_time(ORIGIN_PERIOD, 0)

    def propose_time(self, period: int, phase_ms: int) -> None:
        """The time from which a new epoch would count. A running network keeps its own."""
        if self.join.state != JOINED:
            self.clock.set(period, phase_ms)

    def hear(self, beacon: "Beacon") -> int:
        """As `Join.hear`. A wave from before the sink's restart is overtaken by a new one."""
        news = self.join.hear(beacon)
        if news == FOREIGN and self.join.state != JOINED:
            self.join.note_informant(beacon)
        elif news == ANSWER:
            self._take_root()
        elif news == NEW_WAVE:
            self.start_wave()
        return news

    def on_timer(self) -> bool:
        """Take the next step, and say whether that has founded a network."""
        join = self.join
        if join.state == JOINED:
            self.start_wave()
            return False
        if join.state == SILENT:
            join.listen()
        if join.state == INFORMED:
            join.challenge_informant()
        elif self.tries_left:
            self.tries_left -= 1
            join.ask_around(_REJOIN_TRIES - self.tries_left)
        else:
            # A wiped sink starts at a random epoch, so that it does not repeat its earlier nonces.
            join.enter((self.stored_epoch() or self.board.entropy() >> 1) + 1)
            self._take_root()
            return True
        settings = self.settings
        self.board.set_timeout(
            SEEK_TIMER, settings.spread_ms + _ANSWER_SLOTS * settings.slot_ms + settings.reply_ms
        )
        return False

    def stored_epoch(self) -> int:
        """0 if there is none."""
        stored = self.board.load("epoch")
        return struct.unpack(">I", stored)[0] if stored else 0

    def _take_root(self) -> None:
        self.route.cost = 0
        if self.stored_epoch() < self.clock.epoch:
            self.board.store("epoch", struct.pack(">I", self.clock.epoch))
        self.start_wave()

    def start_wave(self) -> None:
        self.clock.set(
            self.clock.period, self.clock.phase_ms
        )  # anchored anew, before the board's clock wraps
        self.join.wave = (self.join.wave + 1) % (1 << WAVE_BITS)
        self.join.link.on_wave()
        self.beacons.send_soon()
        self.board.set_timer(SEEK_TIMER, self._wave_paces * self.settings.pace_ms)
        self._wave_paces = min(_WAVE_GROWTH * self._wave_paces, WAVE_PACES)

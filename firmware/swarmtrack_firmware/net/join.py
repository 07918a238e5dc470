"""Taking the network's time from beacons, safely. `search` drives this, and on the sink `founder`.

A board takes a new time only from the answer to its own latest challenge, which no replay can imitate, and
corrects it only by a fresh beacon: the first of each wave or, while its clock is too new to last until the
next, one from nearer the sink. No challenge is ever used twice.

    SILENT      --listen()--------------> SEARCHING
    SEARCHING   --note_informant()------> INFORMED    so does JOINED, on hearing of a better network
    INFORMED    --challenge_informant()-> the state before
    all but SILENT --an answer, enter()-> JOINED
    JOINED      --listen()--------------> SEARCHING   when the time is too old to trust
"""

import struct

from swarmtrack_protocol.bits import signed
from swarmtrack_protocol.kinds import CHALLENGE, EVERYONE
from swarmtrack_protocol.link.beacon import WAVE_BITS, encode_challenge
from swarmtrack_protocol.native import const

from ..timers import SEEK_TIMER

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from swarmtrack_protocol.link.beacon import Beacon

    from ..board import Board
    from ..intmath import Random
    from ..settings import Settings
    from .clock import Clock
    from .link import Link
    from .neighbours import Neighbours

# States.
SILENT = const(0)  # just booted: it neither sends nor heeds anything
SEARCHING = const(1)  # it lacks the time
INFORMED = const(2)  # it has heard a beacon of another time, and is about to challenge its sender
JOINED = const(3)

# What a beacon turns out to be.
IGNORED = const(0)
FOREIGN = const(1)  # of another time, or a replay
CURRENT = const(2)
NEW_WAVE = const(3)  # current too, and the first of its wave
ANSWER = const(4)  # the board has joined by it, and it counts as a new wave

WAVE_PACES = const(900)  # between the waves of a settled network; clocks keep within their guard so long
_SILENT_BEATS = const(3)  # until every beat that the last boot may have sent in is over: see `link`
_NEARBY_TRIES = const(2)  # then a challenge goes as far as the radio does
_US_PER_MS = const(1000)


class Join:
    def __init__(
        self,
        board: "Board",
        settings: "Settings",
        random: "Random",
        clock: "Clock",
        link: "Link",
        neighbours: "Neighbours",
    ) -> None:
        self.board = board
        self.settings = settings
        self.random = random
        self.clock = clock
        self.link = link
        self.neighbours = neighbours
        self.state = SILENT
        self.boot = self.wave = self.count = 0
        self.challenge = b""  # the stamp of the one that awaits its answer
        self._informant = self._informant_distance = 0

    def start(self) -> None:
        stored = self.board.load("boot")
        # The count makes challenges unique, so a wiped board starts it at random.
        self.boot = struct.unpack(">I", stored)[0] + 1 if stored else self.board.entropy() >> 1
        self.board.store("boot", struct.pack(">I", self.boot))
        self.board.set_timer(SEEK_TIMER, _SILENT_BEATS * self.clock.beat_ms)

    def listen(self) -> None:
        self.state = SEARCHING
        clock = self.clock
        clock.known = False
        clock.set(clock.period, clock.phase_ms)  # anchored anew, since a search may outlast the ticks' wrap

    def ask_around(self, tries: int) -> None:
        """Have the nodes around beacon."""
        self.ask(self.settings.nearby if tries < _NEARBY_TRIES else self.settings.range, EVERYONE)

    def ask(self, reach: int, to: int) -> None:
        self.count += 1
        self.challenge, payload = encode_challenge(self.boot, self.count, self.link.reach_code(reach))
        self.link.transmit(CHALLENGE, self.challenge, payload, reach, to, 0)

    def note_informant(self, beacon: "Beacon") -> None:
        """Have this beacon's sender challenged soon, unless a nearer one is heard by then."""
        settings = self.settings
        distance = self.neighbours.distance(beacon)
        if self.state != INFORMED:
            # A node in battery mode listens only briefly after its beacon.
            wait_ms = settings.repeat_ms or settings.spread_ms >> 1
            self.board.set_timer(SEEK_TIMER, self.random.below(wait_ms))
        elif distance >= self._informant_distance:
            return
        self.state = INFORMED
        self._informant = beacon.sender
        self._informant_distance = distance

    def challenge_informant(self) -> None:
        self.state = JOINED if self.clock.known else SEARCHING
        self.ask(self._informant_distance, self._informant)

    def enter(self, epoch: int) -> None:
        """Be part of this epoch's network, knowing nobody yet."""
        self.state = JOINED
        self.challenge = b""
        self.neighbours.clear()
        self.clock.known = True
        if epoch != self.clock.epoch:
            self.clock.epoch = epoch
            self.link.begin_epoch()

    def hear(self, beacon: "Beacon") -> int:
        """Take from a beacon what time it may give, and say what it is."""
        clock = self.clock
        if self.state == SILENT or (beacon.challenge and beacon.challenge != self.challenge):
            return IGNORED
        if beacon.challenge:
            self.wave = beacon.wave
            self.enter(beacon.epoch)
            clock.set(*self._time_of(beacon))
            return ANSWER
        if not (
            clock.known and beacon.epoch == clock.epoch and self.link.is_fresh(beacon.packet, beacon.beat)
        ):
            return FOREIGN
        if signed(beacon.wave - self.wave, WAVE_BITS) > 0:
            self.wave = beacon.wave
            clock.correct(*self._time_of(beacon))
            return NEW_WAVE
        route = self.neighbours.route
        if route.parent:
            is_wanted = beacon.sender == route.parent.id and clock.is_due(clock.span_s)
        else:  # a tag misses many waves
            is_wanted = beacon.cost < route.cost and clock.is_due(0)
        if is_wanted:
            clock.correct(*self._time_of(beacon))
        return CURRENT

    def _time_of(self, beacon: "Beacon") -> "tuple[int, int]":
        """What its sender's clock shows now. Dithering keeps the rounding from adding up over many hops."""
        airtime_us = self.link.airtime_us(len(beacon.packet)) + self.random.below(_US_PER_MS)
        delay_ms = beacon.phase_ms + airtime_us // _US_PER_MS + self.board.heard_ago_ms()
        return self.clock.time_of(beacon.beat, delay_ms)

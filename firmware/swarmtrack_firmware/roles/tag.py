"""A tag: a board that the target carries, and that nodes place by the strength of its packets.

It learns the network's time, so its call cannot be replayed, and seals it under a key that is only its own.
It never beacons, so no node takes it for a neighbour or routes through it. Having no route, it goes on asking
for beacons, and so finds the network again after any absence.
"""

from swarmtrack_protocol.kinds import BEACON, CHALLENGE, READINGS
from swarmtrack_protocol.link.beacon import Beacon
from swarmtrack_protocol.native import const

from ..intmath import Random
from ..net.clock import Clock
from ..net.join import ANSWER, CURRENT, JOINED
from ..net.neighbours import Neighbours
from ..net.search import Search
from ..net.tag_time import TagJoin, TagLink
from ..net.updates import Updates
from ..timers import CALL_TIMER, SEEK_TIMER, UPDATE_TIMER

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..board import Board
    from ..net.sleep import Sleep  # noqa: F401
    from ..settings import Settings

# A tag comes and goes, so its waits between searches double less often than a node's.
_MAX_TRIES_WITHOUT_TIME = const(2)
_MAX_TRIES_WITH_TIME = const(4)


class _PassingNodes(Neighbours):
    def distance(self, beacon: Beacon) -> int:
        """A tag does not know where it is, so any node may be as far as the radio carries."""
        return self.settings.range


class Tag:
    sleep = None  # type: Sleep | None  # see `sleeping`

    def __init__(self, board: "Board", settings: "Settings", clock: "Clock | None" = None) -> None:
        self.board = board
        self.settings = settings
        self.id = settings.node
        random = self.random = Random(board.entropy())
        clock = self.clock = clock or Clock(board, settings.period_ms, settings.guard_ms)
        link = self.link = TagLink(board, settings, clock, self.on_message)
        link.unwanted_kinds = ~((1 << CHALLENGE) | (1 << BEACON))
        neighbours = self.neighbours = _PassingNodes(settings, link)
        self.join = TagJoin(board, settings, random, clock, link, neighbours)
        max_tries = (_MAX_TRIES_WITHOUT_TIME, _MAX_TRIES_WITH_TIME)
        self.search = Search(board, settings, random, clock, neighbours, self.join, max_tries)
        self.updates = Updates(self, None, None)
        self.called_period = self.call_period = self.call_ms = 0  # of the last call, and of the next
        self.on_packet = link.on_packet

    def start(self) -> None:
        self.join.start()
        self.updates.start()

    def on_timer(self, timer: int) -> None:
        self.clock.update()
        if timer == SEEK_TIMER:
            self.search.on_timer()
        elif timer == UPDATE_TIMER:
            self.updates.on_timer()
        elif timer == CALL_TIMER and self.clock.known:
            self.called_period = self.call_period
            self.plan_call()
            self.link.send(READINGS, b"", self.settings.range)
            if self.sleep and self.updates.agent:
                self.updates.agent.herald.on_call()

    def on_message(self, kind: int, to: int, packet: bytes, payload: bytes) -> None:
        if kind == BEACON:
            beacon = Beacon(packet, payload)
            news = self.search.hear(beacon)
            if news >= CURRENT:
                self.on_beacon(beacon, news)

    def on_beacon(self, beacon: Beacon, news: int) -> None:
        self.board.note_heard()
        self.neighbours.hear(beacon)
        self.neighbours.trim()
        if self.join.state == JOINED:
            self.search.wait(_MAX_TRIES_WITH_TIME)  # the beacons that one tag draws serve all
        self.updates.on_mark(beacon.mark)
        if news == ANSWER:
            self.on_joined()

    def on_joined(self) -> None:
        self.called_period = 0
        self.plan_call()

    def plan_call(self) -> None:
        """Call shortly before a period starts, when a reading is worth most.

        The time is drawn afresh for each call, so two tags that collide once are no likelier to again.
        """
        settings = self.settings
        clock = self.clock
        self.call_ms = settings.call_ms + self.random.below(settings.call_spread_ms)
        period = clock.period + (clock.phase_ms + self.call_ms) // settings.period_ms
        self.call_period = max(period, self.called_period) + 1
        self.board.set_timer(CALL_TIMER, clock.until(self.call_period, -self.call_ms))

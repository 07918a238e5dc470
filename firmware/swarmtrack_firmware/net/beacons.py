"""Sending beacons, which carry the time, this board's place and route, and the mark of its update.

A board beacons only while it knows the time: once in each wave, when asked, when its cost moves, or when a
child shows that it missed the last beacon. A beacon reaches the parent and every child.
"""

from swarmtrack_protocol.kinds import BEACON, EVERYONE
from swarmtrack_protocol.link import header
from swarmtrack_protocol.link.beacon import MAX_CHILDREN, decode_challenge, encode_beacon
from swarmtrack_protocol.native import const

from ..timers import BEACON_TIMER

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from swarmtrack_protocol.link.beacon import Beacon

    from ..board import Board
    from ..intmath import Random
    from ..settings import Settings
    from .clock import Clock
    from .join import Join
    from .link import Link
    from .neighbours import Neighbours

_WIDE_BEACONS = const(2)  # the first after joining reach the nodes nearby, to fill their tables
_USUAL_HEARERS = const(6)  # later ones reach so many of the nearest


class Beacons:
    scarcity = 0  # but in battery mode: see `scarcity`

    def __init__(
        self,
        board: "Board",
        settings: "Settings",
        random: "Random",
        clock: "Clock",
        link: "Link",
        neighbours: "Neighbours",
        join: "Join",
    ) -> None:
        self.board = board
        self.settings = settings
        self.random = random
        self.clock = clock
        self.link = link
        self.neighbours = neighbours
        self.join = join
        self.mark = b""  # see `updates`
        self.spread_ms = settings.spread_ms
        self.children = MAX_CHILDREN  # see `relay`
        self.is_due = False
        self.wide_count = 0  # since joining
        self._due_reach = self._child_reach = 0
        self._answered = (0, EVERYONE)  # the beat and sender of the last challenge that was answered

    def send_soon(self, reach: int = 0) -> None:
        """Have a beacon go at least this far, at a random moment."""
        if not self.is_due:
            self.is_due = True
            self.board.set_timer(BEACON_TIMER, self.random.below(self.spread_ms))
        self._due_reach = max(self._due_reach, reach)

    def on_timer(self) -> None:
        table = self.neighbours.table
        parent = self.neighbours.route.parent
        if table and self.wide_count >= _WIDE_BEACONS:
            reach = table[min(_USUAL_HEARERS, len(table)) - 1].distance
        else:
            self.wide_count += 1
            reach = self.settings.nearby
            # Few have the time yet when the first goes. The next goes further, for nodes in sparse places.
            reach += reach >> 1 if self.wide_count > 1 else -(reach >> 2)
        reach = max(reach, self._child_reach, self._due_reach, parent.distance if parent else 0)
        self.is_due = False
        self._due_reach = 0
        if self.clock.known:
            self.send(reach, EVERYONE, b"")

    def send(self, reach: int, to: int, challenge: bytes) -> None:
        settings = self.settings
        clock = self.clock
        if self.link.beat > clock.beat:  # the clock has been set back, and the stamp would tell another time
            return
        route = self.neighbours.route
        parent = route.parent.id if route.parent else EVERYONE
        words = encode_beacon(
            settings.x,
            settings.y,
            settings.sensor,
            self.join.wave,
            self.children,
            route.cost,
            route.hops,
            parent,
            clock.phase_ms % clock.beat_ms,
            self.scarcity,
        )
        self.link.send(BEACON, challenge + words + self.mark, reach, to)

    def hear(self, beacon: "Beacon") -> None:
        if beacon.parent == self.settings.node:
            self._child_reach = max(self._child_reach, self.neighbours.distance(beacon))

    def on_challenge(self, to: int, packet: bytes, payload: bytes) -> None:
        """Whoever lacks the time cannot prove a challenge fresh, so answers are rationed instead."""
        if not self.clock.known:
            return
        _, _, reach_code = decode_challenge(packet, payload)
        sender = header.sender(packet)
        if to == EVERYONE:
            self.send_soon(self.link.reach(reach_code))
        elif self._answered != (self.clock.beat, sender):
            self._answered = (self.clock.beat, sender)
            self.send(self.link.reach(reach_code), sender, header.stamp(packet))

    def on_report(self, packet: bytes) -> None:
        """A report's route check shows whether its sender knows this board's cost."""
        if header.route_check(packet) != header.check_of(self.neighbours.route.cost):
            self.send_soon(self.link.reach(header.reach_code(packet)))

"""A node in battery mode: it wakes for meetings, tags' calls, neighbours' turns and its children's reports.

Beacons and challenges wait for a meeting. There a node repeats the wave if it has news, children or a poor
route, or has heard it too seldom for all around to have it, as in Trickle (RFC 6206).
"""

from swarmtrack_protocol.kinds import ACK, BEACON, CHALLENGE, EVERYONE, SINK
from swarmtrack_protocol.link import header
from swarmtrack_protocol.link.beacon import MAX_HOPS
from swarmtrack_protocol.native import const

from ...net.join import CURRENT, JOINED
from ...net.relay import Relay
from ...net.scarcity import STEP_COST, remoteness, scarcity
from ...net.sleep import Sleep
from ...net.sleep_clock import SleepClock
from ...net.turns import Turns
from ...timers import BEACON_TIMER, REPEAT_TIMER, SEEK_TIMER, SLEEP_TIMER
from ..node import Node

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from swarmtrack_protocol.link.beacon import Beacon

    from ...board import Board
    from ...net.neighbours import Neighbour
    from ...net.sleep import Span
    from ...settings import Settings

_ENOUGH_BEACONS = const(2)  # heard in a meeting, after which a node need not repeat the wave
_REFRESH_MEETINGS = const(8)  # a node beacons at least so often, for its neighbours' tables and its parent
_RETELLINGS = const(2)  # meetings, after a change of parent: the old one listens until it hears of that
_CENSUS_SPREADS = const(2)  # after a challenge to all: for their beacons, and those that these set off
_ADRIFT_MEETINGS = const(4)  # missed in a row: margins are then too wide to pay for, and the sink is gone
_SINK_SLOTS = const(2)  # at a meeting's start, left to the sink


class SleepingNode(Node):
    def __init__(self, board: "Board", settings: "Settings") -> None:
        clock = SleepClock(board, settings)
        self.sleep = Sleep(self, board, settings, clock)  # type: Sleep
        self.turns = Turns(settings, self.sleep)  # type: Turns
        super().__init__(board, settings, clock)
        self.relay = Relay(self.sleep, self.random, self.beacons)
        self.beacons.children = 0
        self.routes.relay_toll = settings.relay_toll
        self.tree.must_wait = self.relay.must_wait
        self.tree.reply_ms = settings.notice_ms  # the stairs begin when estimates are done
        self.link.on_send = self._on_send
        self._named = None  # type: Neighbour | None  # as the parent, in the last beacon
        self._heard_beacons = self._sensed_period = self._retellings = 0
        self._is_new = False  # it has yet to meet all its neighbours

    def start(self) -> None:
        super().start()
        self.sleep.start()

    def spans(self) -> "list[Span]":
        settings = self.settings
        if self.sleep.misses >= _ADRIFT_MEETINGS:
            return []
        spans = self.relay.spans()
        if self.scheme.listens:
            spans += self.turns.spans()
        if settings.calls_ms:
            is_tag_near = self.clock.period <= self._sensed_period + settings.watch_periods
            periods = 1 if is_tag_near else settings.watch_periods
            spans.append(self.sleep.next_span(periods, -settings.calls_ms, settings.calls_ms))
        return spans

    def remoteness(self, distance: int, neighbour: "Neighbour | None") -> int:
        steps = (neighbour or self.beacons).scarcity
        return remoteness(distance, steps, self.sensor.reach, self.settings.nearby)

    def on_joined(self) -> None:
        self._is_new = True
        self._sensed_period = self.turns.last_period = 0
        self._take_census(self.settings.settle_ms)
        self.board.cancel_timer(REPEAT_TIMER)  # its answer was no meeting's wave
        self.beacons.send_soon()
        super().on_joined()

    def on_reading(self, tag: int, level: int, bearing: int) -> None:
        super().on_reading(tag, level, bearing)
        period = self.clock.reading_period()
        if self.clock.known and period != self._sensed_period:
            self._sensed_period = period
            self.relay.expect_reports()
            self.turns.last_period = period + 1  # to tell that the target has gone
            self.sleep.plan()

    def on_timer(self, timer: int) -> None:
        self.clock.update()
        is_for_all = timer == BEACON_TIMER or (timer == SEEK_TIMER and self.join.state == JOINED)
        if is_for_all and self.sleep.until_meeting():
            self._set_for_meeting(timer)
        elif timer == REPEAT_TIMER:
            self._repeat_wave()
        elif timer != SLEEP_TIMER:
            super().on_timer(timer)
        self.sleep.plan()

    def on_message(self, kind: int, to: int, packet: bytes, payload: bytes) -> None:
        is_adrift = self.sleep.misses >= _ADRIFT_MEETINGS
        if kind == CHALLENGE and is_adrift and header.sender(packet) != SINK:
            return  # else nodes without a sink would hand each other the time for ever
        if kind == ACK or to not in (self.id, EVERYONE):
            self.relay.on_answer(kind != ACK)
        super().on_message(kind, to, packet, payload)
        if kind == CHALLENGE and to == EVERYONE:
            self._take_census(_CENSUS_SPREADS * self.settings.spread_ms)
        elif kind <= BEACON:
            self.sleep.prolong_meeting(self.settings.linger_ms)
        elif to == self.id and header.route_check(packet):
            self.relay.on_report(header.sender(packet))
        elif to != EVERYONE:
            self.sleep.plan()  # it may have been the answer that was awaited

    def on_beacon(self, beacon: "Beacon", news: int) -> None:
        if news > CURRENT:
            self.sleep.on_wave(beacon.hops)
        super().on_beacon(beacon, news)
        neighbour = self.neighbour(beacon.sender)
        if neighbour and neighbour.scarcity != beacon.scarcity:
            neighbour.scarcity = beacon.scarcity
        self._heard_beacons += 1
        self.turns.add_neighbour(beacon.sender)
        if beacon.parent == self.id:
            self.relay.keep_child(beacon.sender)
        else:
            self.relay.drop_child(beacon.sender)

    def on_wave(self) -> None:
        settings = self.settings
        self._heard_beacons = 0
        self.beacons.spread_ms = settings.repeat_ms
        self.board.set_timeout(REPEAT_TIMER, self.random.below(settings.repeat_ms))
        self.sleep.prolong_meeting(settings.repeat_ms + settings.linger_ms)  # for those a hop further out
        self.relay.on_wave()
        self.beacons.scarcity = scarcity(self.board.battery(), settings.capacity, self.beacons.scarcity)
        self.routes.scarcity_cost = STEP_COST * self.beacons.scarcity
        self.routes.route.least_hops = MAX_HOPS
        parent = self.routes.route.parent
        if parent:  # it beacons in every meeting, and is missing until it has
            self.routes.on_miss(parent)

    def on_missed_meeting(self) -> None:
        """A beacon in the next draws the parent's, or gives a restarted sink the time."""
        self.beacons.send_soon()

    def _set_for_meeting(self, timer: int) -> None:
        settings = self.settings
        wait_ms = _SINK_SLOTS * settings.slot_ms + self.random.below(settings.repeat_ms)
        self.board.set_timer(timer, self.sleep.until_meeting() + wait_ms)

    def _repeat_wave(self) -> None:
        beacons = self.beacons
        parent = self.routes.route.parent
        has_news = beacons.is_due or not (parent and parent is self._named and parent.children)
        is_turn = self._retellings or not (self.join.wave + self.id) % _REFRESH_MEETINGS
        self._retellings = max(0, self._retellings - 1)
        if has_news or is_turn or beacons.children or self._heard_beacons < _ENOUGH_BEACONS:
            self.board.cancel_timer(BEACON_TIMER)
            beacons.on_timer()
        if self._is_new:
            self._is_new = False
            self.join.ask(self.settings.nearby, EVERYONE)

    def _take_census(self, for_ms: int) -> None:
        """All around are awake and beacon, so they need more room than a meeting gives."""
        self.beacons.spread_ms = self.settings.spread_ms
        self.sleep.prolong_meeting(for_ms)

    def _on_send(self, kind: int) -> None:
        if kind == BEACON:
            if self._named is not self.routes.route.parent:
                self._named = self.routes.route.parent
                self._retellings = _RETELLINGS
            self.relay.hops = self.routes.route.hops
        self.sleep.on_send(kind)

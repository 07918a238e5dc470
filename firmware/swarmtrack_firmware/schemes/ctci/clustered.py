"""What ctci, tcat and dcttp share: static clusters, and a round of work for each period's reading.

The round of period p starts once that period's readings are in, at `guard_ms`, and is laid out in windows.
"""

from swarmtrack_protocol.link.health import SECOND_TAG
from swarmtrack_protocol.messages.ctci.clusters import GATEWAY
from swarmtrack_protocol.native import const
from swarmtrack_protocol.words import DIGITS, POINT_BITS

from ...scheme import Scheme
from .cawt import LAST_CAWT_TIMER, Cawt

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...roles.node import Node

    # The period that it counts for, tag, distance, bearing, and milliseconds before that period's start.
    PeriodReading = tuple[int, int, int, int, int]

_ROUND_TIMER = LAST_CAWT_TIMER + 1
FIRST_FREE_TIMER = LAST_CAWT_TIMER + 2


class Clustered(Scheme):
    def __init__(self, node: "Node") -> None:
        super().__init__(node)
        settings = node.settings
        self.clusters = Cawt(node)
        self.window_ms = min(settings.talk_ms >> 3, 64 * settings.slot_ms)
        self.followed_tag = 0
        self._readings = [None, None]  # type: list[PeriodReading | None]  # by the period's lowest bit
        self.values_sent = self.values_dropped = 0  # of those that went through a bitmap

    def on_joined(self) -> None:
        self._readings = [None, None]
        self.clusters.start()

    def on_reading(self, tag: int, level: int, bearing: int) -> None:
        node = self.node
        clock = node.clock
        period = clock.reading_period()
        earlier = self.reading(period)
        if not earlier:
            self.book_round(period)
        elif tag and earlier[1] not in (0, tag):
            node.turn_away(SECOND_TAG)
        if not earlier or tag in (earlier[1], self.followed_tag):
            self._readings[period & 1] = (
                period,
                tag,
                node.sensor.distance(level),
                bearing,
                clock.until(period, 0),
            )

    def reading(self, period: int) -> "PeriodReading | None":
        """The latest reading that counts for a period, preferring the target that is being followed."""
        reading = self._readings[period & 1]
        return reading if reading and reading[0] == period else None

    def book_round(self, period: int) -> None:
        node = self.node
        node.board.set_timer(_ROUND_TIMER, node.clock.until(period, node.settings.guard_ms))

    def on_timer(self, timer: int) -> None:
        if timer < _ROUND_TIMER:
            self.clusters.on_timer(timer)
            self.show_role()
        elif timer == _ROUND_TIMER:
            self.on_round(self.node.clock.period)
        else:
            self.on_round_timer(timer)

    def on_round(self, period: int) -> None:
        """A round starts for which the node has a reading, or that it has booked."""

    def on_round_timer(self, timer: int) -> None:
        """A timer from FIRST_FREE_TIMER on has run out."""

    def on_message(self, kind: int, sender: int, to: int, payload: bytes) -> None:
        if kind <= GATEWAY:
            self.clusters.on_message(kind, sender, payload)
            self.show_role()
        else:
            self.on_round_message(kind, sender, payload)

    def on_round_message(self, kind: int, sender: int, payload: bytes) -> None:
        """A message that is not CAWT's."""

    def show_role(self) -> None:
        self.role = self.clusters.role()

    def count_distortion(self, values: int, bitmap_bits: int) -> None:
        if self.values_sent >> 29:
            self.values_sent >>= 1
            self.values_dropped >>= 1
        self.values_sent += values
        self.values_dropped += values - (bitmap_bits - POINT_BITS - values) // (DIGITS + 1)

"""Sends every reading to the sink, with its own time: for recordings, and for the `central` scheme.

Readings gather until a period's start is safely past, and leave at a random moment soon after.
"""

from swarmtrack_protocol.kinds import READINGS
from swarmtrack_protocol.messages.readings import MAX_READINGS, encode_readings
from swarmtrack_protocol.native import const

from ...scheme import FIRST_SCHEME_TIMER, Scheme

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...roles.node import Node


class Stream(Scheme):
    listens = False

    def __init__(self, node: "Node") -> None:
        super().__init__(node)
        self._period = 0  # from whose start the batch's times count
        self._batch = []  # type: list[tuple[int, int, int, int]]

    def on_joined(self) -> None:
        del self._batch[:]  # its times are of a clock that no longer holds

    def on_reading(self, tag: int, level: int, bearing: int) -> None:
        node = self.node
        clock = node.clock
        period_ms = node.settings.period_ms
        if not self._batch:
            self._period = clock.period
            guard_ms = node.settings.guard_ms
            due_ms = guard_ms + 1 + node.random.below(node.settings.stream_ms)
            node.board.set_timer(FIRST_SCHEME_TIMER, clock.until(clock.reading_period(), due_ms))
        # A correction of the clock may step back past the batch's start.
        time_ms = max(0, (clock.period - self._period) * period_ms + clock.phase_ms)
        self._batch.append((time_ms, tag, level, bearing if node.sensor.bearing_sigma else 0))
        if len(self._batch) == MAX_READINGS:
            self._send()

    def on_timer(self, timer: int) -> None:
        if self._batch:
            self._send()

    def _send(self) -> None:
        node = self.node
        raw = node.settings.tuning["stream"]
        node.tree.report(READINGS, encode_readings(node.id, self._period, self._batch, raw))
        del self._batch[:]


def create(node: "Node") -> Scheme:
    return Stream(node)

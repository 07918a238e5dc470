"""Streams readings, and tells the gateway how strongly this node hears the others, which shows the walls.

Every node sends probes, at first in quick succession and then seldom. After every few it reports the mean
strength of each neighbour's.
"""

from swarmtrack_protocol.messages.rooms import HEARD, MAX_HEARD, PROBE, encode_heard
from swarmtrack_protocol.native import const

from ...scheme import FIRST_SCHEME_TIMER
from ..central.stream import Stream

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...roles.node import Node

_PROBE_TIMER = FIRST_SCHEME_TIMER + 1
_FIRST_WAIT_MS = const(4000)  # between probes, on average; it doubles with each report
_LONGEST_WAIT_MS = const(60000)  # walls and gains change slowly
_PROBES_PER_REPORT = const(5)  # their mean leaves little of a packet's own noise
_MAX_NEIGHBOURS = const(32)  # that are listened to between two reports; the loudest are reported
_LEVEL_BITS = const(4)  # of `Board.signal` below a decibel
_LEVEL_0_DBM = const(-256)


class Probing(Stream):
    def __init__(self, node: "Node") -> None:
        super().__init__(node)
        self._heard = {}  # type: dict[int, tuple[int, int]]  # by neighbour: the levels' sum and count
        self._wait_ms = _FIRST_WAIT_MS
        self._probes = 0

    def on_joined(self) -> None:
        super().on_joined()
        if self.node.settings.tuning["probes"]:
            self._wait()

    def on_timer(self, timer: int) -> None:
        if timer != _PROBE_TIMER:
            super().on_timer(timer)
            return
        self.node.link.send(PROBE, b"", self.node.settings.range)
        self._probes += 1
        if self._probes == _PROBES_PER_REPORT:
            self._probes = 0
            self._wait_ms = min(2 * self._wait_ms, _LONGEST_WAIT_MS)
            self._report()
        self._wait()

    def on_message(self, kind: int, sender: int, to: int, payload: bytes) -> None:
        level = self.node.board.signal() if kind == PROBE else 0
        if level and (sender in self._heard or len(self._heard) < _MAX_NEIGHBOURS):
            total, count = self._heard.get(sender, (0, 0))
            self._heard[sender] = (total + level, count + 1)

    def _wait(self) -> None:
        node = self.node
        node.board.set_timer(_PROBE_TIMER, (self._wait_ms >> 1) + node.random.below(self._wait_ms))

    def _report(self) -> None:
        means = sorted([(total // count, sender) for sender, (total, count) in self._heard.items()])
        self._heard = {}
        if means:
            heard = [(sender, (level >> _LEVEL_BITS) + _LEVEL_0_DBM) for level, sender in means[-MAX_HEARD:]]
            self.node.tree.report(HEARD, encode_heard(self.node.id, heard))


def create(node: "Node") -> Probing:
    return Probing(node)

"""When a node tells the gateway of its health: soon after joining, then at intervals.

A table that overflows is told of within a period, and again each minute for as long as it does.
"""

from swarmtrack_protocol.native import const

from ..timers import HEALTH_TIMER

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..board import Board
    from ..intmath import Random
    from ..settings import Settings

_OVERFLOW_REPORT_MS = const(60000)  # between reports while a table overflows: prompt, yet little air


class Health:
    def __init__(
        self, board: "Board", settings: "Settings", random: "Random", report: "Callable[[int], None]"
    ) -> None:
        """`report(overflows)` sends one."""
        self.board = board
        self.settings = settings
        self.random = random
        self.report = report
        self._greeting_ms = 0  # over which first reports are spread, until this node has made its own
        self._overflows = 0  # since the last report
        self._is_overflowing = False  # so the next report is due soon

    def greet(self, within_ms: int) -> None:
        self._greeting_ms = within_ms
        self.board.set_timer(HEALTH_TIMER, self.random.below(within_ms))

    def turn_away(self, overflow: int) -> None:
        """A table has no room for a target. `overflow` is one of those in the protocol's `link.health`."""
        self._overflows |= overflow
        if not self._is_overflowing:
            self._is_overflowing = True
            # Neighbours overflow together, so their reports are spread out.
            self.board.set_timer(HEALTH_TIMER, self.random.below(self.settings.period_ms))

    def on_timer(self) -> None:
        self.report(self._overflows)
        self._is_overflowing = self._overflows != 0
        self._overflows = 0
        wait_ms = self.settings.health_ms
        if self._is_overflowing:
            wait_ms = min(wait_ms, _OVERFLOW_REPORT_MS)
        elif self._greeting_ms:  # so that nodes that joined together spread out fully
            wait_ms -= self.random.below(wait_ms - self._greeting_ms)
            self._greeting_ms = 0
        self.board.set_timer(HEALTH_TIMER, wait_ms)

"""The agent's several waits, on the one timer that it has."""

from swarmtrack_protocol.bits import signed
from swarmtrack_protocol.native import const

from ..timers import UPDATE_TIMER

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..board import Board

# Waits.
ADVERT = const(0)
REQUEST = const(1)
SERVE = const(2)
INSTALL = const(3)
SWITCH = const(4)
REPORT = const(5)
VISIT = const(6)
QUIET = const(7)

_TICKS_BITS = const(30)
_TICKS_MASK = const(0x3FFFFFFF)


class Schedule:
    def __init__(self, board: "Board") -> None:
        self.board = board
        self.waits = {}  # type: dict[int, tuple[int, Callable[[], None]]]  # when each ends, and what then

    def plan(self, wait: int, action: "Callable[[], None]", delay_ms: int, spread_ms: int = 0) -> None:
        """In place of its earlier setting, and at random up to `spread_ms` later."""
        if spread_ms:
            delay_ms += self.board.entropy() % spread_ms
        before_wrap_ms = _TICKS_MASK - self.board.now_ms()
        due_ms = (
            delay_ms - before_wrap_ms - 1 if delay_ms > before_wrap_ms else self.board.now_ms() + delay_ms
        )
        self.waits[wait] = (due_ms, action)
        self._set_timer()

    def left_ms(self, wait: int) -> int:
        return max(0, signed(self.waits[wait][0] - self.board.now_ms(), _TICKS_BITS))

    def on_timer(self) -> None:
        for wait in sorted(self.waits):
            if not self.left_ms(wait):
                action = self.waits.pop(wait)[1]
                self._set_timer()
                action()
                return
        self._set_timer()

    def _set_timer(self) -> None:
        if self.waits:
            self.board.set_timer(UPDATE_TIMER, min(map(self.left_ms, self.waits)))

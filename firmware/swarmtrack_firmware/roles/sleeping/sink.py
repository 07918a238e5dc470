"""The sink in battery mode. It never sleeps itself, and opens every meeting with a wave."""

from swarmtrack_protocol.native import const

from ...net.founder import Founder
from ...net.sleep import next_meeting
from ...timers import BEACON_TIMER, SEEK_TIMER
from ..sink import Sink

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...board import Board
    from ...settings import Settings

_REJOIN_MEETINGS = const(2)  # nodes miss the wave in one, and beacon unasked in the next


class _Convener(Founder):
    def start(self) -> None:
        super().start()
        settings = self.settings
        if self.stored_epoch():  # its network may still run, asleep
            self.tries_left += (
                _REJOIN_MEETINGS * settings.meeting_periods * settings.period_ms // settings.spread_ms
            )

    def start_wave(self) -> None:
        super().start_wave()
        settings = self.settings
        self.board.set_timer(BEACON_TIMER, 0)
        self.board.set_timer(
            SEEK_TIMER, self.clock.until(next_meeting(self.clock, settings), -settings.meeting_ms)
        )


class SleepingSink(Sink):
    def __init__(self, board: "Board", settings: "Settings") -> None:
        super().__init__(board, settings, _Convener)
        self.beacons.spread_ms = settings.repeat_ms

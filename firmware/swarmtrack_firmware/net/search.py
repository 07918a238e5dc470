"""When a node or a tag asks for beacons: while it lacks the time, a recent wave or a route, ever less often.

Its timer always runs, so a board that has lost the network finds it again after any absence.
"""

from swarmtrack_protocol.kinds import EVERYONE
from swarmtrack_protocol.link.beacon import MAX_HOPS, NO_ROUTE
from swarmtrack_protocol.native import const

from ..timers import SEEK_TIMER
from .join import ANSWER, FOREIGN, INFORMED, SEARCHING, SILENT, WAVE_PACES

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from swarmtrack_protocol.link.beacon import Beacon

    from ..board import Board
    from ..intmath import Random
    from ..settings import Settings
    from .clock import Clock
    from .join import Join
    from .neighbours import Neighbours

_MAX_TRIES = const(8)  # each doubles the wait, to some ten minutes at a period of a second
_WATCH_TRIES = const(4)  # with nothing to ask it waits as after so many: under a minute at that period
_ASK_AFTER_WAVES = const(2)  # one missed wave is common
_LOST_AFTER_WAVES = const(10)  # by then the clock may have left its guard


class Search:
    def __init__(
        self,
        board: "Board",
        settings: "Settings",
        random: "Random",
        clock: "Clock",
        neighbours: "Neighbours",
        join: "Join",
        max_tries: "tuple[int, int]" = (_MAX_TRIES, _MAX_TRIES),
    ) -> None:
        """The wait stops doubling at `max_tries`: the first without the time, the second with it."""
        self.board = board
        self.settings = settings
        self.random = random
        self.clock = clock
        self.neighbours = neighbours
        self.join = join
        self.max_tries = max_tries
        self.tries = 0

    def hear(self, beacon: "Beacon") -> int:
        """As `Join.hear`; and a foreign beacon's sender is challenged if its network is the better one."""
        news = self.join.hear(beacon)
        clock = self.clock
        if news == ANSWER:
            self.tries = 0
        elif news == FOREIGN and beacon.cost < NO_ROUTE:
            is_replay = beacon.epoch == clock.epoch and beacon.beat <= clock.beat + 1
            is_better = self.neighbours.route.cost == NO_ROUTE or beacon.epoch > clock.epoch
            if not clock.known or (is_better and not is_replay):
                self.join.note_informant(beacon)
        return news

    def on_timer(self) -> None:
        join = self.join
        route = self.neighbours.route
        age = self.clock.age_ms() // self.settings.pace_ms
        if join.state == SILENT:
            join.listen()
        elif join.state == INFORMED:
            join.challenge_informant()
        elif join.state == SEARCHING or route.cost == NO_ROUTE or age > _ASK_AFTER_WAVES * WAVE_PACES:
            if age > _LOST_AFTER_WAVES * WAVE_PACES:
                join.listen()
            join.ask_around(self.tries)
            self.tries += 1
            route.least_hops = MAX_HOPS
        elif self.tries < _MAX_TRIES and self.neighbours.has_lost_better():
            join.ask(self.settings.range, EVERYONE)
            self.tries += 1
        else:
            if route.parent and self.clock.is_due(self.clock.span_s):
                join.ask(route.parent.distance, EVERYONE)
            self.wait(_WATCH_TRIES)
            self.tries = _MAX_TRIES
            return
        self.wait(min(self.tries, self.max_tries[self.clock.known]))

    def wait(self, tries: int) -> None:
        """Go on as after so many tries: with 0, soon."""
        self.tries = tries
        wait_ms = max(2 * self.settings.pace_ms, self.settings.spread_ms) << tries
        self.board.set_timer(SEEK_TIMER, wait_ms + self.random.below(wait_ms))

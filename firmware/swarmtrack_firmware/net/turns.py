"""Battery mode's time for a scheme's talk. A node's turn is its id's remainder, and comes in every period.

A node that senses a target listens at the *opening* of its neighbours' turns. Whoever opens may send a
*sequel* after a pause that its packet implies, for which those who must hear more wake again. Likewise it
may call them to its turn's *closing*, which has time for one long packet and its reply.
Where turns are few, *newcomers* who would all open at once draw later moments, and only nodes that expect one
listen for those. A scheme that knows nothing of this gets one turn, whose opening lasts as long as it talks.
"""

from swarmtrack_protocol.native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..intmath import Random
    from ..settings import Settings
    from .sleep import Sleep, Span

# Causes of spans. Two more belong to each turn.
_OWN = const(2)
_REPLY = const(3)
_FIRST_FOLLOWED = const(4)

_NEWCOMER_PERIODS = const(5)  # a target unled for longer probably has a leader out of earshot


class Turns:
    def __init__(self, settings: "Settings", sleep: "Sleep") -> None:
        self.settings = settings
        self.sleep = sleep
        self.clock = sleep.clock
        self.last_period = 0  # in which openings concern this node
        self._unled_from = self._unled_period = 0  # the latest run of periods in which a target had no leader
        self._sequel = (0, 0)  # the period and phase at which its next packet is awaited
        self._is_near = bytearray(settings.turns)  # whether a node in earshot has the turn
        self.add_neighbour(settings.node)
        self.ready_ms = self._opening_ms(settings.node) - settings.prepare_ms  # when to prepare an opening

    def add_neighbour(self, node: int) -> None:
        self._is_near[node % self.settings.turns] = 1

    def spans(self) -> "list[Span]":
        """The next opening, if one concerns this node."""
        settings = self.settings
        clock = self.clock
        first = (clock.phase_ms - self._opening_ms(0)) // settings.turn_ms
        for count in range(max(0, min(first, settings.turns)) - 1, 2 * settings.turns):
            periods, turn = divmod(count, settings.turns)
            if clock.period + periods > self.last_period:
                break
            if self._is_near[turn]:
                for_ms = settings.opening_ms
                if self._expects_newcomers(clock.period + periods):
                    for_ms += settings.notice_ms + settings.newcomers_ms + settings.prepare_ms
                span = self.sleep.span(clock.period + periods, self._opening_ms(turn), for_ms)
                if span[1] > 0:
                    return [span]
        return []

    def note_unled(self) -> None:
        """This node senses a target that nobody has asked about."""
        if self.clock.period > self._unled_period + 1:
            self._unled_from = self.clock.period
        self._unled_period = self.clock.period

    def note_led(self) -> None:
        """Leaders have asked about all that it senses."""
        if self._unled_period:
            self._unled_period = 0
            self.sleep.plan()

    def newcomer_ms(self, period: int, random: "Random") -> int:
        """When a newcomer is to prepare its first packet."""
        settings = self.settings
        if not self._expects_newcomers(period):
            return self.ready_ms
        after_ms = settings.opening_ms + settings.notice_ms + random.below(settings.newcomers_ms)
        return self._opening_ms(settings.node) + after_ms

    def await_moment(self, timer: int, random: "Random") -> None:
        """Set the timer for the next moment at which others listen for this node."""
        settings = self.settings
        clock = self.clock
        self.last_period = clock.period + 1
        wait_ms = clock.until(clock.period, self._opening_ms(settings.node))
        if wait_ms:
            wait_ms += random.below(settings.jitter_ms)
        elif self._sequel[0] == clock.period:
            wait_ms = clock.until(*self._sequel)
        self.sleep.board.set_timer(timer, wait_ms)
        self.sleep.expect(_OWN, wait_ms, settings.period_ms)

    def promise_sequel(self, replies: int, estimates: int) -> None:
        """Of a packet that is being sent, whose hearers may `follow` it. The node listens until `rest`."""
        delay_ms = self.settings.packet_ms + self._pause_ms(replies, estimates)
        self._sequel = (self.clock.period, self.clock.phase_ms + delay_ms)

    def await_closing(self, timer: int) -> bool:
        """True if it is too early, and the timer has been set. Then the node listens for one reply."""
        settings = self.settings
        wait_ms = self.clock.until(self.clock.period, self._closing_ms(settings.node))
        if wait_ms > 1:  # a timer may be a millisecond out
            self.sleep.board.set_timer(timer, wait_ms)
        self.sleep.expect(_OWN, wait_ms, settings.closing_ms + settings.packet_ms + settings.late_ms)
        return wait_ms > 1

    def rest(self) -> None:
        self.sleep.expect(_OWN, 0, 0)

    def reply_in(self, delay_ms: int) -> None:
        """Have the radio running by then."""
        self.sleep.expect(_REPLY, delay_ms, 1)

    def follow(self, opener: int, replies: int, estimates: int) -> None:
        """Listen for the sequel of its packet, after so many of each. With no estimates, do not."""
        for_ms = 2 * self.settings.packet_ms if estimates else 0
        self.sleep.expect(_FIRST_FOLLOWED + 2 * opener, for_ms and self._pause_ms(replies, estimates), for_ms)

    def follow_to_closing(self, opener: int) -> None:
        start_ms, end_ms = self.sleep.span(
            self.clock.period, self._closing_ms(opener), self.settings.closing_ms
        )
        self.sleep.expect(_FIRST_FOLLOWED + 2 * opener + 1, start_ms, end_ms - start_ms)

    def _expects_newcomers(self, period: int) -> bool:
        """Nobody starts a track in the first period in which a target is unled."""
        last_period = min(self._unled_period + 1, self._unled_from + _NEWCOMER_PERIODS)
        return self.settings.newcomers_ms > 0 and self._unled_from < period <= last_period

    def _pause_ms(self, replies: int, estimates: int) -> int:
        settings = self.settings
        return replies * settings.slot_ms + settings.late_ms + estimates * settings.work_ms

    def _opening_ms(self, node: int) -> int:
        settings = self.settings
        return settings.first_turn_ms + node % settings.turns * settings.turn_ms

    def _closing_ms(self, node: int) -> int:
        settings = self.settings
        return self._opening_ms(node) + settings.turn_ms - settings.closing_ms - settings.late_ms

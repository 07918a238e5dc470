"""Battery mode's time for a scheme's talk. A node's turn is its id's remainder, and comes in every period.

A node that senses a target listens at the *opening* of its neighbours' turns. Whoever opens may go on, and
those who must hear more *follow* it. At a turn's *closing* there is time for one more packet and its reply.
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

_REPLY_SLOTS = const(2)  # for a packet and its reply


class Turns:
    def __init__(self, settings: "Settings", sleep: "Sleep") -> None:
        self.settings = settings
        self.sleep = sleep
        self.clock = sleep.clock
        self.last_period = 0  # in which openings concern this node
        self.newcomers_period = 0  # until which it expects newcomers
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
                if settings.newcomers_ms and clock.period + periods <= self.newcomers_period:
                    for_ms += settings.notice_ms + settings.newcomers_ms + settings.prepare_ms
                span = self.sleep.span(clock.period + periods, self._opening_ms(turn), for_ms)
                if span[1] > 0:
                    return [span]
        return []

    def newcomer_ms(self, random: "Random") -> int:
        """When a newcomer is to prepare its first packet."""
        settings = self.settings
        if not settings.newcomers_ms:
            return self.ready_ms
        after_ms = settings.opening_ms + settings.notice_ms + random.below(settings.newcomers_ms)
        return self._opening_ms(settings.node) + after_ms

    def await_opening(self, timer: int, random: "Random") -> bool:
        """True if it is too early, and the timer has been set. Else the node listens until `rest`."""
        settings = self.settings
        self.last_period = self.clock.period + 1
        phase_ms = self._opening_ms(settings.node)
        jitter_ms = random.below(settings.opening_ms - settings.packet_ms)
        return self._await(timer, phase_ms, jitter_ms, settings.period_ms)

    def has_closings(self) -> bool:
        """Where waking is dear, not every period has."""
        return not self.clock.period % self.settings.closing_periods

    def await_closing(self, timer: int) -> bool:
        """Likewise, but the node listens only for a reply."""
        settings = self.settings
        for_ms = _REPLY_SLOTS * settings.slot_ms + settings.reply_ms
        return self._await(timer, self._closing_ms(settings.node), 0, for_ms)

    def rest(self) -> None:
        self.sleep.expect(_OWN, 0, 0)

    def reply_in(self, delay_ms: int) -> None:
        """Have the radio running by then."""
        self.sleep.expect(_REPLY, delay_ms, 1)

    def follow(self, opener: int, replies: int, estimates: int) -> None:
        """Listen for the opener's next packet, due after so many replies and at most so many estimates.

        With no estimates, stop following it.
        """
        settings = self.settings
        slot_ms = settings.slot_ms
        # The last of them may be only the choice of what to send, which takes half as long.
        for_ms = estimates * settings.work_ms - (settings.work_ms >> 1) + slot_ms + settings.packet_ms
        for_ms += settings.late_ms - settings.notice_ms - (slot_ms >> 1)
        after_ms = settings.notice_ms + replies * slot_ms - (slot_ms >> 1)
        self.sleep.expect(
            _FIRST_FOLLOWED + 2 * opener, after_ms if estimates else 0, for_ms if estimates else 0
        )

    def follow_to_closing(self, opener: int) -> None:
        if not self.has_closings():
            return
        start_ms, end_ms = self.sleep.span(
            self.clock.period, self._closing_ms(opener), self.settings.packet_ms
        )
        self.sleep.expect(_FIRST_FOLLOWED + 2 * opener + 1, start_ms, end_ms - start_ms)

    def _await(self, timer: int, phase_ms: int, jitter_ms: int, for_ms: int) -> bool:
        wait_ms = self.clock.until(self.clock.period, phase_ms)
        if wait_ms > 1:  # a timer may be a millisecond out
            self.sleep.board.set_timer(timer, wait_ms + jitter_ms)
        self.sleep.expect(_OWN, wait_ms, for_ms)
        return wait_ms > 1

    def _opening_ms(self, node: int) -> int:
        settings = self.settings
        return settings.first_turn_ms + node % settings.turns * settings.turn_ms

    def _closing_ms(self, node: int) -> int:
        settings = self.settings
        return self._opening_ms(node) + settings.turn_ms - settings.packet_ms - settings.slot_ms

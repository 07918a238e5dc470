"""Electing, announcing and changing the head (CSIFP, 3.1 to 3.5).

The paper's heads never fail. Here an announcement is a lease that a working head renews, so that members of a
dead one elect again. Of two heads that hear each other, the one with the stronger claim stays. A head gives
up only on hearing its successor announce itself, so a lost handover is simply made again.
"""

from swarmtrack_protocol.kinds import EVERYONE
from swarmtrack_protocol.messages.csifp import (
    DATA,
    DATA_DEGRADE,
    HANDOVER,
    HANDOVER_BYTES,
    HEAD_INFO,
    HEAD_PLACE_BITS,
    MAX_NOTE,
    decode,
    encode,
    place_shift,
)
from swarmtrack_protocol.native import const

from ...intmath import hypot
from .head import Head
from .member import DATA_TIMER, Member

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...roles.node import Node
    from .head import ChooseHead, CreateFilter

_ELECTION_TIMER = DATA_TIMER + 1
_FUSION_TIMER = DATA_TIMER + 2
_HANDOVER_TIMER = DATA_TIMER + 3
_LEASE_PERIODS = const(12)
_SUCCESSOR = const(0)  # the claims; weaker ones are those of candidates, by distance
_INCUMBENT = const(1)


class Cluster(Member):
    def __init__(
        self,
        node: "Node",
        create_filter: "CreateFilter",
        choose_head: "ChooseHead",
        all_compete: bool = False,
    ) -> None:
        """With `all_compete`, every candidate makes its claim, though it has heard a stronger one."""
        super().__init__(node)
        self.create_filter = create_filter
        self._choose_head = choose_head
        self._all_compete = all_compete
        self.head = None  # type: Head | None  # while this node has that task
        self._head_id = EVERYONE
        self._head_distance = self._claim = 0
        self._claimed_period = -_LEASE_PERIODS
        self._successor = self._successor_distance = self._fragment = 0

    def on_joined(self) -> None:
        """The time may have jumped, so no period that is remembered means anything."""
        self._follow(EVERYONE, 0, 0)
        self._claimed_period = -_LEASE_PERIODS
        self.step = -1

    def _radius(self) -> int:
        """The paper's Rc, which is twice the sensors' reach."""
        return min(self.node.settings.range, 2 * self.node.sensor.reach)

    def _has_head(self) -> bool:
        return self.node.clock.period - self._claimed_period < _LEASE_PERIODS

    def _follow(self, head_id: int, distance: int, claim: int) -> None:
        if head_id != self._head_id or claim != _INCUMBENT:
            self.forget_sent()
        self._head_id = head_id
        self._head_distance = distance
        self._claim = claim
        self._claimed_period = self.node.clock.period
        if head_id != self.node.id:
            self.head = None
            self.role = ""

    def _lead(self) -> Head:
        if not self.head:
            self.head = Head(self.node, self.create_filter)
            self.role = "leader"
            self._await_data(self.node.clock.period)
        return self.head

    def _await_data(self, step: int) -> None:
        self.node.board.set_timer(_FUSION_TIMER, self.until(step, 9))

    def _outranks(self, claim: int, claimant: int) -> bool:
        """Whether a claim beats those heard in this period."""
        return self._claimed_period != self.node.clock.period or (claim, claimant) <= (
            self._claim,
            self._head_id,
        )

    def _announce(self, claim: int) -> None:
        node = self.node
        settings = node.settings
        shift = place_shift(settings.position_bits, HEAD_PLACE_BITS)
        place = (settings.x >> shift, settings.y >> shift)
        # No member is farther than the target's distance from the head plus its own from the target.
        reach = node.sensor.reach * (settings.tuning["rho"] + settings.tuning["member_share"] + 128) >> 10
        node.link.send(HEAD_INFO, encode(HEAD_INFO, node.clock.period, claim, node.id, place), reach)
        if claim <= _INCUMBENT or self._outranks(claim, node.id):
            self._follow(node.id, 0, claim)
            self._lead()

    def on_candidate(self) -> None:
        super().on_candidate()
        node = self.node
        if not self.head and self.step - self._claimed_period >= _LEASE_PERIODS:
            # Eq. 8: the nearest candidate speaks first.
            window_ms = min(node.settings.pace_ms, node.settings.talk_ms) >> 3
            wait_ms = window_ms * self.distance // node.sensor.reach
            node.board.set_timer(_ELECTION_TIMER, self.until(self.step, 0) + wait_ms)

    def send_data(self) -> None:
        if self._head_id == self.node.id:
            self._lead().hear_self(self.step, self.distance)
        elif self._has_head():
            kind, payload = self.data_message()
            self.node.link.send(kind, payload, self._head_distance, self._head_id)

    def on_timer(self, timer: int) -> None:
        node = self.node
        if timer == DATA_TIMER:
            super().on_timer(timer)
        elif timer == _ELECTION_TIMER:
            if not self._has_head() or (self._all_compete and self._claim > _INCUMBENT):
                self._announce(min(MAX_NOTE, _INCUMBENT + 1 + 14 * self.distance // node.sensor.reach))
        elif self.head and timer == _FUSION_TIMER:
            self._conclude(self.head)
        elif self.head:
            self._hand_over(self.head)

    def _conclude(self, head: Head) -> None:
        node = self.node
        period = node.clock.period
        if not head.track(period):
            self.head = None
            self.role = ""
            return
        self._await_data(period + 1)
        successor = self._choose_head(node, head.candidates(), head.prediction())
        if successor:
            self._successor = successor.id
            self._successor_distance = hypot(successor.x - node.settings.x, successor.y - node.settings.y)
            self._fragment = 0
            node.board.set_timer(_HANDOVER_TIMER, node.settings.talk_ms >> 4)  # once the report has left
        if period - self._claimed_period >= _LEASE_PERIODS - 1 - (not successor):
            self._announce(_INCUMBENT)

    def _hand_over(self, head: Head) -> None:
        node = self.node
        state, last = head.filter.export(self._fragment)
        payload = encode(HANDOVER, head.step, last, node.id, (self._successor,)) + state
        node.link.send(HANDOVER, payload, self._successor_distance, self._successor)
        self._fragment += 1
        if not last:
            node.board.set_timeout(
                _HANDOVER_TIMER, node.settings.notice_ms
            )  # the successor's buffer is small

    def on_message(self, kind: int, sender: int, to: int, payload: bytes) -> None:
        node = self.node
        step, note, _, values = decode(kind, payload, node.clock.period)
        if kind == HEAD_INFO:
            self._on_claim(sender, note, values[0], values[1])
        elif kind == HANDOVER:
            self._lead().inherit(step, payload[HANDOVER_BYTES:], note == 1)
            self._await_data(node.clock.period + 1)
            if note:
                self._announce(_SUCCESSOR)
        elif kind in (DATA, DATA_DEGRADE):
            if not self._has_head():
                self._announce(MAX_NOTE)  # a head that has rebooted takes its cluster back
            if self._head_id == node.id:
                self._lead().hear(kind, step, note, sender, values)

    def _on_claim(self, claimant: int, claim: int, x: int, y: int) -> None:
        node = self.node
        settings = node.settings
        shift = place_shift(settings.position_bits, HEAD_PLACE_BITS)
        distance = hypot((x << shift) - settings.x, (y << shift) - settings.y)
        if distance > self._radius():  # eq. 15
            return
        if self.head and self.head.started and (claim, claimant) > (_INCUMBENT, node.id):
            if self._claimed_period != node.clock.period:
                self._announce(_INCUMBENT)
        elif self._outranks(claim, claimant):
            self._follow(claimant, distance + (2 << shift), claim)

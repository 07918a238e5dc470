"""The tracking sub-cluster of TCAT and CTCI, reconstructed. A round, in windows from its start:

    0       the leader sends LEAD, with the course; or HANDOFF, if it is far from the target or worn out
    1/2     where no leader is heard, active nodes run their timers, and the first to send LEAD leads
    LEAD    active nodes that would narrow the bounding area say so by ACTIVE, the farthest first
    +1      active nodes filter their readings and ANSWER, the nearest first, until the leader sends FULL
    +2      at the latest, the leader fuses the answers and reports a FIX

Nothing is acknowledged but the fix. Of two leaders that hear each other the lower id stays, and the gateway
merges the fixes of two that do not. Every hearer keeps the course, so a dead leader takes nothing with it.
"""

from swarmtrack_protocol.bits import Reader, Writer
from swarmtrack_protocol.messages.ctci.cloud_encoder import new_buffer
from swarmtrack_protocol.messages.ctci.clusters import (
    ACTIVE,
    ANSWER,
    FIX,
    FULL,
    HANDOFF,
    LEAD,
    encode_fix,
    get_optional,
    put_optional,
)
from swarmtrack_protocol.native import const

from ...filters.sir import Sir
from ...intmath import hypot
from .area import Area
from .clustered import FIRST_FREE_TIMER, Clustered
from .course import MAX_AGE, Course

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...roles.node import Node
    from .clustered import PeriodReading

_ELECTION_TIMER = FIRST_FREE_TIMER
_ACTIVE_TIMER = FIRST_FREE_TIMER + 1
_ANSWER_TIMER = FIRST_FREE_TIMER + 2
_FUSE_TIMER = FIRST_FREE_TIMER + 3
_LOW_BATTERY = const(6554)
_SHARE_BITS = const(10)  # of a share of the period; its milliseconds times a speed may pass 31 bits


class SubCluster(Clustered):
    """A scheme adds what members answer and how the leader fuses it."""

    own_cluster_only = False  # whether only the leader's cluster narrows the bounding area

    def __init__(self, node: "Node") -> None:
        super().__init__(node)
        settings = node.settings
        self.filter = Sir(settings.samples, node.sensor, node.random)
        self.buffer = new_buffer(2 * settings.samples)
        self.course = Course(settings)
        self.area = Area(node)
        # Nodes this near the target all hear each other, so at most one of them wins a timer.
        self._near = min(settings.range, node.sensor.reach) + 1 >> 1
        self._earshot = min(settings.range, 2 * max([sensor.reach for sensor in node.sensors]))
        self._forget()

    def encode(self) -> bytes:
        """The answer that tells of `filter`."""
        raise NotImplementedError

    def fuse(self, answers: "list[bytes]") -> "tuple[list[int], bytes]":
        """The moments and the shape of a fix. A malformed answer raises IndexError."""
        raise NotImplementedError

    def _forget(self) -> None:
        self._leader = self._leader_distance = self._invited = 0
        self._led_period = self._heard_period = self._quiet_since = self._filtered_period = 0
        self._answers = []  # type: list[bytes]
        self.course.fixes = 0

    def on_joined(self) -> None:
        super().on_joined()
        self._forget()
        self.show_role()

    def show_role(self) -> None:
        self.role = "leader" if self._leader == self.node.id else self.clusters.role()

    def _follow(self, leader: int) -> None:
        self._leader = leader
        self._answers = []
        self.show_role()

    def _target_distance(self, reading: "PeriodReading") -> int:
        """By the course where there is one, which errs less than a reading and serves bearings too."""
        period = reading[0]
        self.course.expire(period)
        course = self.course
        settings = self.node.settings
        if course.fixes < 2:
            return reading[2]
        return hypot(course.expected(0, period) - settings.x, course.expected(1, period) - settings.y)

    def _bid_ms(self, distance: int) -> int:
        """Within a window: sooner for a node that is nearer the target and has more energy left."""
        node = self.node
        reach = node.sensor.reach
        score = 192 * min(distance, reach) // reach + 48 - (48 * node.board.battery() >> 16)
        return self.window_ms * (score + node.random.below(16)) >> 8

    def on_round(self, period: int) -> None:
        node = self.node
        reading = self.reading(period)
        if self._leader == node.id:
            is_fit = reading and reading[1] == self.followed_tag and node.board.battery() > _LOW_BATTERY
            if is_fit and reading and self._target_distance(reading) <= self._near:
                return self._lead(reading)
            self.course.expire(period)
            self._call(HANDOFF, period)
            self._follow(0)
            self._invited = period
        if reading and self._heard_period != period:
            delay_ms = (self.window_ms >> 1) + self._bid_ms(self._target_distance(reading))
            # A worn-out node leads only where no other will.
            if node.board.battery() <= _LOW_BATTERY:
                delay_ms += self.window_ms
            node.board.set_timer(_ELECTION_TIMER, delay_ms)
        return None

    def _stand(self, reading: "PeriodReading") -> None:
        """A node that is far, or knows no course, may be out of a leader's earshot: it waits some rounds."""
        period = reading[0]
        if self._heard_period == period:
            return
        if self._quiet_since <= max(self._heard_period, period - MAX_AGE):
            self._quiet_since = period
        beyond = self._target_distance(reading) - self._near
        rounds = 1 + min(4 * beyond // self._near, 4) if beyond > 0 else int(not self.course.fixes)
        if period - self._quiet_since >= rounds or self._invited == period:
            self._lead(reading)

    def _lead(self, reading: "PeriodReading") -> None:
        node = self.node
        period = self._led_period = self._heard_period = reading[0]
        self.course.expire(period)
        if reading[1] != self.followed_tag:
            self.followed_tag = reading[1]
            self.course.fixes = 0
        self._follow(node.id)
        self._call(LEAD, period)
        self.area.clear()
        self.area.narrow(node.settings.x, node.settings.y, node.sensor.reach)
        members = node.settings.tuning["sub_cluster_size"] - 1
        wait_ms = self.window_ms * (2 if members else 1) + 4 * node.settings.slot_ms + node.settings.notice_ms
        node.board.set_timeout(_FUSE_TIMER, wait_ms)

    def _call(self, kind: int, period: int) -> None:
        writer = Writer()
        self.area.write_own_place(writer)
        put_optional(writer, self.followed_tag, 16)
        put_optional(writer, self.clusters.cluster if self.own_cluster_only else 0, 14)
        self.course.write(writer, period)
        self.node.link.send(kind, writer.finish(), self._earshot)

    def on_round_message(self, kind: int, sender: int, payload: bytes) -> None:
        node = self.node
        period = node.clock.period
        if kind != HANDOFF:
            self._heard_period = period
        if kind <= HANDOFF:
            self._on_call(kind, sender, Reader(payload), period)
        elif self._led_period != period:
            return
        elif kind == ACTIVE:
            if self.reading(period):
                self.area.narrow(*self.area.read_place(Reader(payload)))
        elif kind == FULL:
            if sender == self._leader:
                node.board.cancel_timer(_ANSWER_TIMER)
        elif kind == ANSWER and self._leader == node.id:
            wanted = node.settings.tuning["sub_cluster_size"] - 1 - len(self._answers)
            if wanted > 0:
                self._answers.append(payload)
            if wanted == 1:
                node.board.set_timer(_FUSE_TIMER, 2 * node.settings.slot_ms)
            if wanted <= 1:  # again for each answer too many, since its sender has missed it
                node.link.send(FULL, b"", self._earshot)

    def _on_call(self, kind: int, sender: int, reader: Reader, period: int) -> None:
        node = self.node
        settings = node.settings
        if self._led_period == period and (kind == HANDOFF or sender > self._leader):
            return
        x, y, reach = self.area.read_place(reader)
        tag = get_optional(reader, 16)
        cluster = get_optional(reader, 14)
        if kind == HANDOFF and self._leader == node.id:
            return
        if tag != self.followed_tag:
            self.followed_tag = tag
            self.course.fixes = 0
        self.course.read(reader, period)
        self._follow(sender if kind == LEAD else 0)
        reading = self.reading(period)
        if kind == LEAD:
            self._led_period = period
        if not reading or reading[1] != tag:
            return
        distance = self._target_distance(reading)
        self._leader_distance = hypot(x - settings.x, y - settings.y)
        if kind == HANDOFF:
            if distance < 3 * self._near >> 1:
                self._invited = period
            return
        if self._leader_distance > reach + node.sensor.reach + self._near:
            return  # the two cannot be sensing the same thing
        self.area.clear()
        self.area.narrow(x, y, reach)
        if cluster in (0, self.clusters.cluster):
            node.board.set_timer(_ACTIVE_TIMER, self.window_ms - self._bid_ms(distance))
        if settings.tuning["sub_cluster_size"] > 1:
            node.board.set_timer(_ANSWER_TIMER, self.window_ms + self._bid_ms(distance))

    def on_round_timer(self, timer: int) -> None:
        node = self.node
        reading = self.reading(node.clock.period)
        leads = self._leader == node.id
        if not reading:
            self._follow(0)
        elif timer == _ELECTION_TIMER:
            self._stand(reading)
        elif timer == _FUSE_TIMER:
            if leads:
                self._report(reading)
        elif leads or not self._leader:
            return
        elif timer == _ACTIVE_TIMER:
            self._announce()
        else:
            node.link.send(ANSWER, self.estimate(reading), self._leader_distance, self._leader)

    def _announce(self) -> None:
        node = self.node
        reach = node.sensor.reach
        if self.area.cut(node.settings.x, node.settings.y, reach) > reach >> 3:
            writer = Writer()
            self.area.write_own_place(writer)
            node.link.send(ACTIVE, writer.finish(), self._leader_distance + (self._near >> 1))

    def estimate(self, reading: "PeriodReading") -> bytes:
        """A step of this node's filter. A new member draws its samples from the leader's last fix."""
        period, _, distance, bearing, early_ms = reading
        settings = self.node.settings
        course = self.course
        sir = self.filter
        self.area.narrow(settings.x, settings.y, self.node.sensor.reach)
        if not course.fixes:
            sir.restart(settings.x, settings.y, distance, bearing, self.area.box)
        else:
            x = course.expected(0, period)
            y = course.expected(1, period)
            noise = course.noise(period)
            if self._filtered_period == course.period:
                sir.predict(x, y, noise)
            else:
                sir.scatter(x, y, hypot(course.moments[1], noise), hypot(course.moments[3], noise))
            # An early reading is brought up to date by moving the sensor along with the target.
            early = (early_ms << _SHARE_BITS) // settings.period_ms
            x = settings.x + ((course.velocity[0] * early) >> _SHARE_BITS)
            y = settings.y + ((course.velocity[1] * early) >> _SHARE_BITS)
            sir.update(x, y, distance, bearing, self.area.box)
        self._filtered_period = period
        return self.encode()

    def _report(self, reading: "PeriodReading") -> None:
        node = self.node
        period = reading[0]
        if self.course.period == period:
            return
        own = self.estimate(reading)
        try:
            moments, shape = self.fuse(self._answers + [own])
        except IndexError:
            node.link.malformed += 1
            moments, shape = self.fuse([own])
        self.course.absorb(period, moments)
        node.tree.report(
            FIX, encode_fix(period, self.followed_tag, moments, shape, node.settings.position_bits)
        )
        self.book_round(period + 1)

"""The head's task: hold the members' readings, run the filter, and report what is news (CSIFP, 4.3)."""

from swarmtrack_protocol.messages.csifp import (
    DATA,
    SPEED_STEPS,
    SPREAD_STEP,
    TARGET,
    TARGET_DEGRADE,
    TARGET_PLACE_BITS,
    encode,
    place_shift,
    unwrap,
)
from swarmtrack_protocol.native import const

from ...intmath import hypot, log2, muldiv
from .fusion import STRONGEST, Fusion
from .member import MAX_HELD_PERIODS

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Protocol

    from ...roles.node import Node

    class Filter(Protocol):
        """See `GaussianParticleFilter`."""

        count = 0  # type: int

        def reset(self, state: "list[int]", sigma: int, speed_sigma: int) -> None: ...
        def predict(self) -> None: ...
        def widen(self, position: int, speed: int) -> None: ...
        def estimate(self) -> "list[int]": ...
        def spread(self) -> int: ...
        def update(self, fusion: Fusion) -> bool: ...
        def export(self, fragment: int) -> "tuple[bytes, bool]": ...
        def adopt(self, fragment: bytes, last: bool) -> None: ...

    CreateFilter = Callable[[Node, int, int], Filter]
    # The next head, from the candidates and the predicted place; None to stay.
    ChooseHead = Callable[[Node, "list[Entry]", "tuple[int, int]"], "Entry | None"]

_MAX_MEMBERS = const(32)
_PATIENCE = const(3)  # periods with no reading
_MAX_PASSES = const(8)
_FIRST_READINGS = const(6)  # with no prediction to decide, three nodes near a line leave a mirror place
_VAGUE_PARTS = const(4)  # of the reach: a wider cloud spans mirror places, so three readings start it afresh
_START_PARTS = const(8)  # of the strongest reading's distance: the deviation of a start on its ring


class Entry:
    """What a member last told its head."""

    def __init__(self, node: int, step: int, values: "list[int]") -> None:
        self.id = node
        self.measured_step = self.heard_step = step
        self.x, self.y, self.distance, self.sigma, self.battery = values


class Head:
    def __init__(self, node: "Node", create_filter: "CreateFilter") -> None:
        self.node = node
        tuning = node.settings.tuning
        self.filter = create_filter(node, tuning["particles"], tuning["push"])
        self.started = False  # the filter holds a target
        self.step = node.clock.period - 1  # the one that the filter's state is of
        self.members = []  # type: list[Entry]
        self._heard_step = self.step
        self._reported = (-1, 0, 0)  # step, x, y

    def hear(self, kind: int, step: int, age: int, sender: int, values: "list[int]") -> None:
        settings = self.node.settings
        members = self.members
        for entry in members:
            if entry.id == sender:
                if kind == DATA:
                    members.remove(entry)
                elif entry.measured_step == step - age:
                    entry.heard_step = step
                    entry.battery = values[0]
                break
        if kind == DATA:
            values[0] = unwrap(values[0], 16, settings.x)
            values[1] = unwrap(values[1], 16, settings.y)
            members.append(Entry(sender, step, values))
            if len(members) > _MAX_MEMBERS:
                members.remove(max(members, key=lambda entry: (-entry.heard_step, entry.distance, entry.id)))

    def hear_self(self, step: int, distance: int) -> None:
        node = self.node
        values = [
            node.settings.x,
            node.settings.y,
            distance,
            node.sensor.sigma(distance),
            node.board.battery(),
        ]
        self.hear(DATA, step, 0, node.id, values)

    def inherit(self, step: int, fragment: bytes, last: bool) -> None:
        self.filter.adopt(fragment, last)
        self.started = last
        self.step = self._heard_step = step

    def track(self, step: int) -> bool:
        """Filter and report a step. False once the target is lost."""
        node = self.node
        if self.started and 0 < step - self.step <= _PATIENCE:
            for _ in range(step - self.step):
                self.filter.predict()
        elif step != self.step:
            self.started = False
        self.step = step
        self.members = [entry for entry in self.members if 0 <= step - entry.measured_step < MAX_HELD_PERIODS]
        held_sigma = 2 * node.settings.tuning["theta1"] // 3
        readings = [
            (entry.distance, hypot(entry.sigma, held_sigma * (entry.measured_step != step)), entry.x, entry.y)
            for entry in self.members
            if entry.heard_step == step
        ]
        if not readings:
            return (
                self.started
                and step - self._heard_step < _PATIENCE
                and self.filter.spread() < node.sensor.reach
            )
        self._heard_step = step
        self._update(readings)
        self._report()
        return True

    def _update(self, readings: "list[tuple[int, int, int, int]]") -> None:
        """Where the readings refute the prediction, first allow for a turn, then start afresh."""
        particles = self.filter
        fusion = Fusion(self.node.settings, readings)
        gives_place = len(readings) >= STRONGEST
        widest = self.node.sensor.reach // (_VAGUE_PARTS if gives_place else 1)
        fitted = self.started and particles.spread() < widest
        if fitted and not particles.update(fusion):
            turn = self.node.settings.max_speed // 6 + particles.spread()
            particles.widen(turn, turn >> 1)
            fitted = particles.update(fusion)
        if not fitted:
            fusion = Fusion(self.node.settings, readings, _FIRST_READINGS)
            distance, sigma, x, y = min(readings)
            spread = min(distance + sigma, self.node.sensor.reach)
            if gives_place:
                x, y = fusion.likeliest_place()
                spread = spread // _START_PARTS + 1
            particles.reset([x, y, 0, 0], spread, self.node.settings.max_speed // 3 + 1)
            particles.update(fusion)
            self.started = True
        # One pass narrows a cloud only so far, so a wide one is drawn and weighed again.
        coarsest = max([reading[1] for reading in fusion.readings])
        for _ in range(_MAX_PASSES if gives_place else 0):
            if fusion.blur(particles.count, particles.spread()) < coarsest or not particles.update(fusion):
                break

    def _report(self) -> None:
        """The output layer: a position within theta2 of the last one sent is not sent."""
        node = self.node
        settings = node.settings
        x, y, vx, vy = self.filter.estimate()
        step, sent_x, sent_y = self._reported
        age = self.step - step
        if 0 < age < MAX_HELD_PERIODS and hypot(x - sent_x, y - sent_y) < settings.tuning["theta2"]:
            node.tree.report(TARGET_DEGRADE, encode(TARGET_DEGRADE, self.step, age, node.id, ()))
            return
        self._reported = (self.step, x, y)
        shift = place_shift(settings.position_bits, TARGET_PLACE_BITS)
        top = (1 << settings.position_bits) - 1
        values = (
            max(0, min(x, top)) >> shift,
            max(0, min(y, top)) >> shift,
            self._speed_code(vx),
            self._speed_code(vy),
            log2(self.filter.spread()) // SPREAD_STEP + 1,
        )
        node.tree.report(TARGET, encode(TARGET, self.step, 0, node.id, values))

    def _speed_code(self, speed: int) -> int:
        top = self.node.settings.max_speed
        return max(-127, min(127, muldiv(max(-2 * top, min(speed, 2 * top)), 2 * SPEED_STEPS, top) + 1 >> 1))

    def prediction(self) -> "tuple[int, int]":
        x, y, vx, vy = self.filter.estimate()
        return x + vx, y + vy

    def candidates(self) -> "list[Entry]":
        """Eq. 9, among this step's members: those near the predicted place that have energy to spare."""
        tuning = self.node.settings.tuning
        near = self.node.sensor.reach * tuning["rho"] >> 10
        x, y = self.prediction()
        return [
            entry
            for entry in self.members
            if entry.heard_step == self.step
            and entry.battery >= tuning["least_battery"]
            and hypot(entry.x - x, entry.y - y) <= near
        ]

"""A sensing node: the network's parts and a scheme, each handed the events that concern it."""

from swarmtrack_protocol.kinds import ACK, BEACON, CHALLENGE, EVERYONE, HEALTH, READINGS
from swarmtrack_protocol.link import header
from swarmtrack_protocol.link.beacon import Beacon
from swarmtrack_protocol.link.health import encode_health
from swarmtrack_protocol.native import const

from ..intmath import Random
from ..net.beacons import Beacons
from ..net.clock import Clock
from ..net.health import Health
from ..net.join import ANSWER, CURRENT, NEW_WAVE, Join
from ..net.link import Link
from ..net.neighbours import Neighbours
from ..net.reports import Reports
from ..net.routes import Routes
from ..net.search import Search
from ..net.updates import Updates
from ..settings import load
from ..timers import (
    BEACON_TIMER,
    FIRST_SCHEME_TIMER,
    HEALTH_TIMER,
    RETRY_TIMER,
    SEEK_TIMER,
    UPDATE_TIMER,
)

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..board import Board
    from ..net.neighbours import Neighbour
    from ..net.sleep import Sleep  # noqa: F401
    from ..net.turns import Turns  # noqa: F401
    from ..scheme import Scheme  # noqa: F401
    from ..sensor import Sensor  # noqa: F401
    from ..settings import Settings

_ANGLE_MASK = const(0xFFFF)
_BATTERY_SHIFT = const(8)  # a health report has the charge's high byte


class Node:
    # Only in battery mode: see `sleeping`.
    sleep = None  # type: Sleep | None
    turns = None  # type: Turns | None

    def __init__(self, board: "Board", settings: "Settings", clock: "Clock | None" = None) -> None:
        self.board = board
        self.settings = settings
        self.id = settings.node
        random = self.random = Random(board.entropy())
        clock = self.clock = clock or Clock(board, settings.period_ms, settings.guard_ms)
        parts = (board, settings, clock, self.on_message)
        if settings.tag_boards:
            link = load("swarmtrack_firmware.net.link_to_tags", "LinkToTags")(*parts)  # type: Link
        else:
            link = Link(*parts)
        self.link = link
        neighbours = Neighbours(settings, link)
        self.join = Join(board, settings, random, clock, link, neighbours)
        self.search = Search(board, settings, random, clock, neighbours, self.join)
        self.beacons = Beacons(board, settings, random, clock, link, neighbours, self.join)
        self.routes = Routes(neighbours, self.beacons, self.search)
        self.tree = Reports(board, settings, random, clock, link, self.routes)
        self.updates = Updates(self, self.beacons, self._report_standing)
        self.health = Health(board, settings, random, self._report_health)
        self.on_packet = link.on_packet
        self.neighbours = neighbours.table  # the nearest first
        self.neighbour = neighbours.find
        self.turn_away = self.health.turn_away
        self.sensors = [load(entry["model"], "Model")(entry) for entry in settings.sensors]  # type: list[Sensor]
        self.sensor = self.sensors[settings.sensor]
        self.mount = load("swarmtrack_firmware.models.mount", "Mount")(self) if settings.mount else None
        self.load_scheme()

    def load_scheme(self) -> None:
        settings = self.settings
        is_streaming = settings.tuning.get("stream")
        module = "swarmtrack_firmware.schemes.central.stream" if is_streaming else settings.scheme
        self.scheme = load(module, "create")(self)  # type: Scheme

    def start(self) -> None:
        self.join.start()
        self.updates.start()

    def remoteness(self, distance: int, neighbour: "Neighbour | None") -> int:
        """How ill a neighbour, or else this node, suits as the leader of a target so far from it."""
        return distance

    def on_joined(self) -> None:
        settings = self.settings
        is_founding = self.join.wave == 1  # so all the others are joining too
        self.health.greet(settings.roll_call_ms if is_founding else settings.greeting_ms)
        self.scheme.on_joined()

    def on_reading(self, tag: int, level: int, bearing: int) -> None:
        if not self.clock.known:
            return
        if self.mount and not self.settings.tuning.get("stream"):
            level = self.mount.ground_level(level, bearing)
        if level >= 0:
            self.clock.update()
            self.scheme.on_reading(tag, level, (bearing + self.settings.heading) & _ANGLE_MASK)

    def on_timer(self, timer: int) -> None:
        self.clock.update()
        if timer >= FIRST_SCHEME_TIMER:
            if self.clock.known:
                self.scheme.on_timer(timer)
        elif timer == RETRY_TIMER:
            self.tree.on_timer()
        elif timer == BEACON_TIMER:
            self.beacons.on_timer()
        elif timer == SEEK_TIMER:
            self.search.on_timer()
        elif timer == UPDATE_TIMER:
            self.updates.on_timer()
        elif timer == HEALTH_TIMER and self.clock.known:
            self.health.on_timer()

    def on_message(self, kind: int, to: int, packet: bytes, payload: bytes) -> None:
        if kind == BEACON:
            beacon = Beacon(packet, payload)
            news = self.search.hear(beacon)
            if news >= CURRENT:
                self.on_beacon(beacon, news)
        elif kind == CHALLENGE:
            self.beacons.on_challenge(to, packet, payload)
        elif kind == ACK or to not in (self.id, EVERYONE):
            self.tree.on_answer(kind, header.sender(packet), payload)
        elif header.route_check(packet):
            self.tree.on_report(kind, packet, payload)
        elif kind == READINGS:  # unrouted, it is a tag's call
            if self.board.signal():
                self.on_reading(header.sender(packet), self.board.signal(), 0)
        elif kind == HEALTH:  # likewise its standing in an update
            self._report_standing(payload)
        else:
            self.scheme.on_message(kind, header.sender(packet), to, payload)

    def on_wave(self) -> None:
        self.routes.on_wave()
        self.beacons.send_soon()

    def on_beacon(self, beacon: Beacon, news: int) -> None:
        self.beacons.hear(beacon)
        if news >= NEW_WAVE:
            self.link.on_wave()
            self.on_wave()
        self.routes.hear(beacon)
        self.updates.on_mark(beacon.mark)
        if news == ANSWER:
            self.beacons.wide_count = 0
            self.on_joined()

    def _report_standing(self, standing: bytes) -> None:
        self.tree.report(HEALTH, standing)

    def _report_health(self, overflows: int) -> None:
        route = self.routes.route
        parent = route.parent.id if route.parent else EVERYONE
        battery = self.board.battery() >> _BATTERY_SHIFT
        dropped = self.link.dropped + self.board.dropped
        version = self.settings.version
        self.tree.report(
            HEALTH,
            encode_health(self.id, parent, route.hops, battery, version, self.join.boot, dropped, overflows),
        )

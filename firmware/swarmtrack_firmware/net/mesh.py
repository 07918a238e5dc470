"""Joining the network and keeping a place in it: time, route and settings, all carried by beacons.

The sink starts waves of beacons, ever further apart; a node repeats each once. Between waves it beacons only
when asked, when its cost moves, or when a child shows that it missed the last beacon. A node takes the time
only from a fresh beacon or from the answer to its own challenge.

A beacon is four words, since many nodes read each. In bits: x 24, sensor 3; y 24, wave 6; cost 18, hops 7;
parent 14, phase 16. The changed settings follow.
"""

import struct

from swarmtrack_protocol.kinds import BEACON, CHALLENGE, EVERYONE
from swarmtrack_protocol.link import header
from swarmtrack_protocol.native import const

from ..intmath import hypot
from .neighbours import FULL_TRUST as FULL_TRUST
from .neighbours import NO_ROUTE as NO_ROUTE
from .neighbours import Neighbour as Neighbour

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..roles.node import Node

BEACON_TIMER = const(0)
SEEK_TIMER = const(1)
LAST_WAVE_PERIODS = const(900)
GONE = const(8)  # misses after which a neighbour counts as dead
_BOOT_PERIODS = const(3)  # see `link`
_DETOUR_HOPS = const(8)  # how far a route may grow within a wave, which ends counting to infinity
_WIDE_BEACONS = const(3)
_MAX_NEIGHBOURS = const(20)


class Mesh:
    def __init__(self, node: "Node") -> None:
        self.node = node
        self.sequence = 0  # of its challenges
        self._seeks = 0
        self.challenge = b""
        self._informant = None  # type: tuple[int, int] | None  # whom to challenge, and how far away
        self._due_reach = -1  # the least reach of the next beacon; negative while none is due
        self.reach = 0  # of its farthest child
        self.answered = 0  # the period and sender of the last challenge to it
        self.surcharge = 0  # a scheme may raise this node's cost, so that routes avoid it
        self.changes = b""  # settings changed over the air: a version, then CHANGE_FIELDS records
        self.reset()

    def reset(self) -> None:
        self.parent = None  # type: Neighbour | None
        self.cost = NO_ROUTE
        self.hops = self.wave = self._beacons = 0
        self._least_hops = 127
        del self.node.neighbours[:]

    def start(self) -> None:
        self._listening = False
        self.node.board.set_timer(SEEK_TIMER, _BOOT_PERIODS * self.node.settings.period_ms)

    def seek(self) -> None:
        """Challenge the node last heard or, lacking time or route, ask around, ever less often."""
        node = self.node
        settings = node.settings
        clock = node.clock
        if not self._listening:
            self._listening = True
            return self._seek_again()
        if self._informant:
            self._ask(self._informant[1], self._informant[0])
            self._informant = None
            return self._seek_again()
        age = clock.period - clock.set_period
        if age > 10 * LAST_WAVE_PERIODS:
            clock.known = False
        if not clock.known or self.cost == NO_ROUTE or age > 2 * LAST_WAVE_PERIODS:
            self._ask(settings.range if self._seeks > 1 else settings.nearby, EVERYONE)
            self._seeks = min(self._seeks + 1, 8)
            self._least_hops = 127
        elif self._seeks < 8 and self._has_lost_better():
            self._ask(settings.range, EVERYONE)
            self._seeks += 1
        else:
            self._seeks = 8
        return self._seek_again()

    def _has_lost_better(self) -> bool:
        """Whether a neighbour taken for dead had a far cheaper route. Asked, it beacons if it lives."""
        for neighbour in self.node.neighbours:
            if neighbour.misses >= GONE and 3 * (neighbour.cost + neighbour.link_cost) < 2 * self.cost:
                return True
        return False

    def _seek_again(self) -> None:
        node = self.node
        wait_ms = max(2 * node.settings.period_ms, node.settings.spread_ms) << self._seeks
        node.board.set_timer(SEEK_TIMER, wait_ms + node.random.below(wait_ms))

    def _ask(self, reach: int, to: int) -> None:
        self.sequence += 1
        self.challenge = struct.pack(">II", self.node.boot, self.sequence)
        link = self.node.link
        link.transmit(CHALLENGE, self.challenge, bytes((link.reach_code(reach),)), reach, to, 0)

    def beacon_soon(self, reach: int = 0) -> None:
        if self._due_reach < 0:
            node = self.node
            node.board.set_timer(BEACON_TIMER, node.random.below(node.settings.spread_ms))
        self._due_reach = max(self._due_reach, reach)

    def beacon(self) -> None:
        table = self.node.neighbours
        reach = table[min(5, len(table) - 1)].distance if table else 0
        if self._beacons < _WIDE_BEACONS or not table:
            self._beacons += 1
            # One goes further, for the sake of nodes in sparse places.
            reach = self.node.settings.nearby * (3 if self._beacons == 2 else 2) >> 1
        reach = max(reach, self.reach, self._due_reach, self.parent.distance if self.parent else 0)
        self._due_reach = -1
        if self.node.clock.known:
            self.transmit(reach, EVERYONE, b"")

    def transmit(self, reach: int, to: int, challenge: bytes) -> None:
        """Send a beacon, which may answer a challenge."""
        node = self.node
        settings = node.settings
        parent = self.parent.id if self.parent else EVERYONE
        body = struct.pack(
            ">IIII",
            settings.x << 3 | settings.sensor,
            settings.y << 6 | self.wave,
            self.cost << 7 | self.hops,
            parent << 16 | node.clock.phase_ms,
        )
        node.link.send(BEACON, challenge + body + self.changes, reach, to)

    def on_packet(self, packet: bytes) -> None:
        """A challenge or a beacon, to this node or to everyone."""
        node = self.node
        clock = node.clock
        is_challenge = header.kind(packet) == CHALLENGE
        if not self._listening or (not clock.known and is_challenge):
            return
        stamp, payload = node.link.open_stamped(packet)
        if payload is None:
            return
        sender = header.sender(packet)
        addressed = header.addressee(packet) != EVERYONE
        if is_challenge:
            # Whoever lacks the time cannot prove a challenge fresh, so answers are rationed instead.
            asker = (clock.period & 0xFFFF) << 14 | sender
            if not addressed:
                self.beacon_soon(node.link.reach(payload[0]))
            elif asker != self.answered:
                self.answered = asker
                self.transmit(node.link.reach(payload[0]), sender, stamp)
            return
        if addressed:
            if payload[:8] != self.challenge:
                return
            payload = payload[8:]
        if len(payload) < 16:
            raise IndexError
        epoch, period = struct.unpack(">II", stamp)
        x, y, cost, parent = struct.unpack_from(">IIII", payload)
        sensor, x = x & 7, x >> 3
        wave, y = y & 63, y >> 6
        hops, cost = cost & 127, cost >> 7
        phase_ms, parent = parent & 65535, parent >> 16
        distance = hypot(x - node.settings.x, y - node.settings.y)
        if addressed:
            self.join(epoch)
        elif not (clock.known and epoch == clock.epoch and node.link.is_fresh(packet, period)):
            if self._wants_time(epoch, period, cost):
                if not self._informant:
                    # A node in battery mode listens only briefly after its beacon.
                    wait_ms = 4 * node.settings.slot_ms if node.duty else node.settings.spread_ms >> 1
                    node.board.set_timer(SEEK_TIMER, node.random.below(wait_ms))
                if not self._informant or distance < self._informant[1]:
                    self._informant = (sender, distance)
            return

        if parent == node.settings.node:
            self.reach = max(self.reach, distance)
        if addressed or 0 < wave - self.wave & 63 < 32:
            # Dithering keeps the rounding from adding up over many hops.
            phase_ms += (node.link.airtime_us(len(packet)) + node.random.below(1000)) // 1000
            (clock.set if addressed else clock.correct)(period, phase_ms)
            self._on_wave(wave, payload[16:])
        table = node.neighbours
        neighbour = node.neighbour(sender)
        if not neighbour:
            link_cost = node.settings.reach_costs[node.link.reach_code(distance)]
            neighbour = Neighbour(sender, x, y, sensor, distance, link_cost)
            index = len(table)
            while index and table[index - 1].distance > distance:
                index -= 1
            table.insert(index, neighbour)
        neighbour.cost = NO_ROUTE if parent == node.settings.node else cost
        neighbour.hops = hops
        neighbour.misses >>= 1
        if neighbour is self.parent or cost + neighbour.link_cost < self.cost:
            self.choose_parent()
        if len(table) > _MAX_NEIGHBOURS:
            table.pop(-2 if table[-1] is self.parent else -1)
        if addressed:
            self.on_joined()

    def on_joined(self) -> None:
        if self.node.duty:
            self.node.duty.on_joined()
        self.node.on_joined()

    def _wants_time(self, epoch: int, period: int, cost: int) -> bool:
        """Whether a beacon that is not of this node's time is worth a challenge."""
        clock = self.node.clock
        if epoch == clock.epoch and period <= clock.period + 1 and clock.known:
            return False
        return cost < NO_ROUTE and (self.cost == NO_ROUTE or not clock.known or epoch > clock.epoch)

    def join(self, epoch: int) -> None:
        self.challenge = b""
        self._informant = None
        self._seeks = 0
        self.reset()
        if epoch != self.node.clock.epoch:
            self.node.clock.epoch = epoch
            self.node.link.begin_epoch()

    def _on_wave(self, wave: int, changes: bytes) -> None:
        self.wave = wave
        self._least_hops = 127
        self.beacon_soon()
        if changes != self.changes:
            self.changes = changes
            self.node.apply_changes()

    def choose_parent(self) -> None:
        """Take the cheapest route, and tell the neighbours if its cost has moved much."""
        least = NO_ROUTE
        best = None
        for neighbour in self.node.neighbours:
            cost = neighbour.cost + neighbour.link_cost
            if cost < least and neighbour.misses < GONE and neighbour.hops < self._least_hops + _DETOUR_HOPS:
                least = cost
                best = neighbour
        self.parent = best
        if best:
            least += self.surcharge
            self.hops = min(127, best.hops + 1)
            self._least_hops = min(self._least_hops, self.hops)
        elif self.cost < NO_ROUTE:
            self._seeks = 0
            self._seek_again()
        if abs(least - self.cost) > self.cost >> 3 or (best and best.cost >= self.cost):
            self.beacon_soon()
        if self._due_reach >= 0:
            rose = least > self.cost
            self.cost = least
            if rose and self._seeks and self._has_lost_better():
                self._seeks = 0
                self._seek_again()

"""The radio channel, and the batteries that pay for it.

A packet covers a disc round its sender. Each board keeps the latest spell of signal at its antenna, its own
packets included, and the one transmission, if any, that has had that spell to itself. So any overlap at a
receiver is a collision, radios are half duplex, and nothing is searched: a reception costs a few comparisons.
"""

import math
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache
from operator import itemgetter
from random import Random

from .board import MAX_PACKET_BYTES, Queue, VirtualBoard
from .loop import Loop
from .nearby import Floats, Nearby
from .profiles import Profile

BATTERY_CHECK_S = 1.0  # the least time between checks for batteries that idling has emptied
REMEMBERED_PLACES = 256  # more than the boards that send in a period, on a site with tags

Place = tuple[float, float]
AWAY: Place = (math.nan, math.nan)  # within no distance of anything

Observer = Callable[[float, VirtualBoard, bytes, float, int], None]


class Transmission:
    """Known by its identity, which a tuple would lose once compiled."""

    __slots__ = ("queue", "receivers", "sender")

    def __init__(self, sender: VirtualBoard, queue: Queue, receivers: list[VirtualBoard]) -> None:
        self.sender = sender
        self.queue = queue
        self.receivers = receivers


class Medium:
    def __init__(
        self, loop: Loop, profile: Profile, xy_m: Floats, range_m: float, unit_m: float, random: Random
    ) -> None:
        self.loop = loop
        self.profile = profile
        self.places_m: list[Place] = [(x_m, y_m) for x_m, y_m in xy_m.tolist()]  # of each board, now
        self.carried_floors: dict[int, int] = {}  # of the boards that move, by index
        self.range_m = range_m
        self.unit_m = unit_m
        self.boards: list[VirtualBoard] = []  # the sink first, and those that `carry` adds last
        self.observers: list[Observer] = []  # given time, sender, packet, reach and how many paid to receive
        self.loses: Callable[[VirtualBoard, VirtualBoard], bool] | None = None  # given sender and receiver
        self.patience_s = float("inf")  # a packet that has waited longer is dropped
        self.arriving = b""  # the packet that boards are being handed
        self.duty_prices = profile.duty_prices()
        self.started_s = loop.now_s
        self._random = random.random
        self._nearby = Nearby(xy_m)  # the boards that never move
        self._fixed_around = lru_cache(REMEMBERED_PLACES)(self._find_fixed)  # each move has all search again
        self._carried: list[VirtualBoard] = []
        self._surveyed: list[VirtualBoard] = []  # those whose neighbours have been found since the last move
        self._airtimes_s = [profile.airtime_s(size) for size in range(MAX_PACKET_BYTES + 1)]
        self._receive_j = [profile.receive_j(size) for size in range(MAX_PACKET_BYTES + 1)]
        self._send_j = lru_cache(4096)(profile.send_j)
        self._margin_j = 0.0  # no live battery holds less, idle draw aside
        if profile.listen_w:
            loop.call_at(loop.now_s, self._watch_idle_draw)

    def carry(self, board: VirtualBoard) -> None:
        """Add a board that moves. It is away until it is first moved."""
        self.boards.append(board)
        self.places_m.append(AWAY)
        self._carried.append(board)

    def move(self, board: VirtualBoard, place_m: Place, floor: int = 0) -> None:
        """Put a carried board somewhere else. Packets on air keep their receivers."""
        self.places_m[board.index] = place_m
        self.carried_floors[board.index] = floor
        while self._surveyed:
            self._surveyed.pop().neighbours = None

    def reach_m(self, reach: int) -> float:
        if reach * self.unit_m > self.range_m or not self.profile.follows_reach:
            return self.range_m
        return 0.0 if reach < 0 else reach * self.unit_m

    def spent_j(self, board: VirtualBoard) -> float:
        profile = self.profile
        if not profile.listen_w:
            return board.spent_j
        until_s = self.loop.now_s if board.empty_at_s is None else board.empty_at_s
        on_s = board.radio_on_s()
        idle_j = on_s * profile.listen_w + (until_s - self.started_s - on_s) * profile.sleep_w
        return board.spent_j + idle_j + board.extra_j(until_s)

    def contend(self, board: VirtualBoard) -> None:
        """Start sending the board's queue."""
        packet, _, deadline_s, _ = board.queue[0]
        start_s = self.loop.now_s
        if board.limiter:
            wait_s = board.limiter.wait_ms(len(packet), board.now_ms()) / board.rate_ms
            start_s = max(start_s, min(start_s + wait_s, deadline_s))
        self._attempt_after(start_s, (board, board.queue))

    def _attempt_after(self, start_s: float, sending: tuple[VirtualBoard, Queue]) -> None:
        """And after a back-off. The radio is on meanwhile, to sense the carrier."""
        start_s += self._random() * self.profile.backoff_s
        if not sending[0].listening:
            sending[0].awake_s += start_s - self.loop.now_s
        self.loop.call_at(start_s, self._attempt, sending)

    def _attempt(self, sending: tuple[VirtualBoard, Queue]) -> None:
        sender, queue = sending
        if queue is not sender.queue:  # it has lost power since
            return
        loop, profile = self.loop, self.profile
        now_s = loop.now_s
        packet, reach_m, deadline_s, restamp = queue[0]
        if now_s >= deadline_s:
            sender.dropped += 1
            self._take_packet(sender)
            return
        if sender.quiet_at_s > now_s >= sender.busy_from_s + profile.detection_s:
            self._attempt_after(sender.quiet_at_s, sending)
            return

        if restamp:
            packet = restamp()
            queue[0] = (packet, reach_m, deadline_s, None)
        size = len(packet)
        airtime_s = self._airtimes_s[size]
        end_s = now_s + airtime_s
        neighbours = sender.neighbours
        if neighbours is None:
            neighbours = self._find_neighbours(sender)
        in_reach = bisect_right(sender.distances_m, reach_m)
        receivers = neighbours[:in_reach]
        transmission = Transmission(sender, queue, receivers)

        receive_j = self._receive_j[size]
        paying = in_reach
        for board in receivers:
            if board.quiet_at_s > now_s:
                board.hearing = None
                if end_s > board.quiet_at_s:
                    board.quiet_at_s = end_s
            else:
                board.hearing = transmission
                board.busy_from_s = now_s
                board.quiet_at_s = end_s
            if board.listening:
                board.spent_j += receive_j
            else:
                board.hearing = None
                paying -= 1
        if sender.sink_rank < in_reach and self.boards[0].listening:
            paying -= 1

        sender.hearing = None
        if end_s > sender.quiet_at_s:
            sender.quiet_at_s = end_s
        if sender.limiter:
            sender.limiter.pay(size, sender.now_ms())
        if not sender.listening:
            sender.awake_s += airtime_s
        send_j = self._send_j(size, reach_m)
        sender.spent_j += send_j
        self._margin_j -= send_j  # no less than a reception
        for observe in self.observers:
            observe(now_s, sender, packet, reach_m, paying)
        loop.call_at(end_s, self._deliver, transmission)

    def _deliver(self, transmission: Transmission) -> None:
        sender, receivers = transmission.sender, transmission.receivers
        if transmission.queue is sender.queue:  # else its power failed in mid-packet
            packet = self.arriving = self._take_packet(sender)
            if loses := self.loses:
                receivers = [
                    board for board in receivers if board.hearing is transmission and not loses(sender, board)
                ]
            for board in receivers:
                if board.hearing is transmission:
                    board.on_packet(packet)
        if self._margin_j <= 0:
            self._check_batteries()

    def _take_packet(self, board: VirtualBoard) -> bytes:
        packet = board.queue.pop(0)[0]
        if board.queue:
            self.contend(board)
        elif board.timeouts:
            board.start_timeouts()
        return packet

    def _find_neighbours(self, board: VirtualBoard) -> list[VirtualBoard]:
        place_m = self.places_m[board.index]
        carried = [(math.dist(place_m, self.places_m[each.index]), each.index) for each in self._carried]
        found = self._fixed_around(place_m) + [entry for entry in carried if entry[0] <= self.range_m]
        found.sort(key=itemgetter(0))
        indices = [index for _, index in found if index != board.index]
        board.distances_m = [distance_m for distance_m, index in found if index != board.index]
        board.sink_rank = indices.index(0) if 0 in indices else len(indices)
        board.neighbours = [self.boards[index] for index in indices]
        self._surveyed.append(board)
        return board.neighbours

    def _find_fixed(self, place_m: Place) -> list[tuple[float, int]]:
        fixed, distances_m = self._nearby.around(*place_m, self.range_m)
        return list(zip(distances_m.tolist(), fixed.tolist(), strict=True))

    def _check_batteries(self) -> None:
        self._margin_j = float("inf")
        for board in self.boards:
            if board.empty_at_s is None:
                left_j = board.battery_j - self.spent_j(board)
                if left_j > 0:
                    self._margin_j = min(self._margin_j, left_j)
                else:
                    board.power_off()
                    board.empty_at_s = self.loop.now_s

    def _watch_idle_draw(self, _: None) -> None:
        self._check_batteries()
        wait_s = max(self._margin_j / self.profile.send_w, BATTERY_CHECK_S)
        self.loop.call_at(self.loop.now_s + wait_s, self._watch_idle_draw)

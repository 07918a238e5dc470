"""A virtual board that takes time, as the main loop of `swarmtrack_firmware.ports.port` does on a real one.

It handles one event at a time. The handler runs at once, with the board's clock standing at the event's time,
and the board is then busy for as long as the meter says. Only after that is the radio switched and are the
handler's packets sent. Timers, readings and arriving packets wait meanwhile.
"""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from math import inf
from typing import TYPE_CHECKING, Any

from .board import MAX_PACKET_BYTES, TICKS_PERIOD_MS, Firmware, Restamp, VirtualBoard
from .cipher import Cipher
from .meter import Meter
from .profiles import Receiver

if TYPE_CHECKING:
    from .medium import Medium

MAX_WAITING_INPUTS = 256  # readings and serial writes; only a board that never catches up has so many
MAX_PACKETS_IN_A_ROW = 32  # while a timer is due
NEVER_MS = 1 << 60

Outbox = list[tuple[bytes, int, Restamp]]  # each packet with its reach


@dataclass(frozen=True)
class Timing:
    """What takes time on a site's boards."""

    meter: Meter  # priced in seconds
    event_s: Mapping[str, float]  # for a packet, timer, reading or serial write, beside what is metered
    receiver: Receiver
    wake_s: float  # the board waits this long for its radio to start


@lru_cache(1)
def _rooms(receiver: Receiver) -> list[int]:
    return [receiver.room_for(size) for size in range(MAX_PACKET_BYTES + 1)]


class TimedBoard(VirtualBoard):
    def __init__(
        self, medium: "Medium", index: int, node_id: int, cipher: Cipher, seed: int, timing: Timing
    ) -> None:
        super().__init__(medium, index, node_id, cipher, seed)
        self.timing = timing
        # By whether the radio is on, and by a packet's size: these are wanted at every event.
        self._computing_w = [medium.profile.computing_w(is_on) for is_on in (False, True)]
        self._rooms = _rooms(timing.receiver)
        self._forget()

    def _forget(self) -> None:
        self._inbox: deque[tuple[bytes, int]] = deque()  # each packet with its time of arrival
        self._inbox_room = self.timing.receiver.room
        self._inputs: deque[tuple[int, str, tuple[Any, ...]]] = deque()  # arrival, event, arguments
        self._outbox: Outbox = []
        self._wants_to_listen = False
        self._packet = b""
        self._arrival_ms = self._event_ms = 0  # of the latest packet, and of the latest event
        self._is_handling = False
        self._packets_in_a_row = 0
        self._free_at_s = -inf
        self._step_at_s = self._alarm_at_s = inf  # of the calls in the loop that still count

    def power_on(self, node: Firmware, silent_ms: int = 0) -> None:
        super().listen(True)  # starting the radio is part of booting
        super().power_on(node, silent_ms)
        self.on_packet = self._arrive

    def power_off(self) -> None:
        super().power_off()
        super().listen(False)
        self._forget()

    # What the firmware calls.

    def now_ms(self) -> int:
        return self._time_ms() & TICKS_PERIOD_MS - 1

    def heard_ago_ms(self) -> int:
        return self._event_ms - self._arrival_ms

    def set_timer(self, timer: int, delay_ms: int) -> None:
        self.timeouts.pop(timer, None)
        self.due_ms[timer] = self._time_ms() + delay_ms
        self._attend()

    def set_timeout(self, timer: int, delay_ms: int) -> None:
        self.cancel_timer(timer)
        self.timeouts[timer] = delay_ms
        self._attend()

    def start_timeouts(self, _: None = None) -> None:
        self._step_at(self.loop.now_s)

    def cancel_timer(self, timer: int) -> None:
        self.timeouts.pop(timer, None)
        self.due_ms.pop(timer, None)

    def steer_clock(self, early_ms: int, trim: int) -> None:
        self.due_ms = {timer: due_ms - early_ms for timer, due_ms in self.due_ms.items()}

    def send(self, packet: bytes, reach: int, restamp: Callable[[int], bytes] | None = None) -> None:
        self._outbox.append((bytes(packet), reach, restamp and self._counting_from(self._time_ms(), restamp)))
        self._attend()

    def listen(self, on: bool) -> None:
        self._wants_to_listen = on
        self._attend()

    def signal(self) -> int:
        return self.read_signal(self._packet)

    def _time_ms(self) -> int:
        return self._event_ms if self._is_handling else self._ticks_ms()

    def _attend(self) -> None:
        """A handler's calls are seen to when it ends; any other needs a step of its own."""
        if not self._is_handling:
            self._step_at(self.loop.now_s)

    # What the world brings.

    def take_reading(self, tag: int, level: int, bearing: int) -> None:
        self._take_input("reading", tag, level, bearing)

    def take_serial(self, data: bytes) -> None:
        self._take_input("serial", data)

    def _take_input(self, event: str, *arguments: object) -> None:
        if len(self._inputs) >= MAX_WAITING_INPUTS:
            self.overflows += 1
        elif self.node is not None:
            self._inputs.append((self._ticks_ms(), event, arguments))
            self._step_at(self.loop.now_s)

    def _arrive(self, packet: bytes) -> None:
        receiver = self.timing.receiver
        if self._rooms[len(packet)] > self._inbox_room:
            self.overflows += 1
            if not receiver.overwrites:
                return
            self._next_packet()
        self._inbox_room -= self._rooms[len(packet)]
        arrival_ms = self._ticks_ms()
        self._inbox.append((packet, arrival_ms))
        now_s = self.loop.now_s
        tick_s = self._time_of(arrival_ms - arrival_ms % receiver.tick_ms + receiver.tick_ms)
        # The port looks for a packet after each event, and keeps looking while a timer is under a tick away.
        is_looking = now_s <= self._free_at_s or self._alarm_at_s <= tick_s
        self._step_at(now_s if is_looking else tick_s)

    # The main loop.

    def _step_at(self, time_s: float) -> None:
        time_s = max(time_s, self._free_at_s)
        if time_s < self._step_at_s:
            self._step_at_s = time_s
            self.loop.call_at(time_s, self._step, time_s)

    def _step(self, planned_s: float) -> None:
        if planned_s != self._step_at_s:
            return
        self._step_at_s = inf
        if self.node is None:
            return
        if self.timeouts and not (self.queue or self._outbox):
            self.due_ms |= {timer: self._ticks_ms() + delay_ms for timer, delay_ms in self.timeouts.items()}
            self.timeouts = {}
        computing_s = self._handle_next(self.node)
        self.computing_s += computing_s
        self.spent_j += computing_s * self._computing_w[self.listening]
        self._free_at_s = self.loop.now_s + computing_s
        if self._outbox or self._wants_to_listen != self.listening:
            self._prepare_radio()
        if self._inbox or self._inputs or (self.timeouts and not self.queue):
            self._step_at(self._free_at_s)
        self._set_alarm()

    def _handle_next(self, node: Any) -> float:
        """Returns the time that it takes. Packets go before the rest, of which the oldest is first."""
        now_ms = self._ticks_ms()
        timer, timer_ms = self._next_timer()
        is_other_due = timer_ms <= now_ms or bool(self._inputs)
        if self._inbox and (self._packets_in_a_row < MAX_PACKETS_IN_A_ROW or not is_other_due):
            self._packet, arrival_ms = self._next_packet()
            self._arrival_ms = arrival_ms if self.timing.receiver.stamps_arrival else now_ms
            return self._handle("packet", self._arrival_ms, node.on_packet, self._packet)
        if self._inputs and self._inputs[0][0] <= timer_ms:
            _, event, arguments = self._inputs.popleft()
            return self._handle(event, now_ms, getattr(node, f"on_{event}"), *arguments)
        if is_other_due:
            del self.due_ms[timer]
            return self._handle("timer", now_ms, node.on_timer, timer)
        return 0.0

    def _next_timer(self) -> tuple[int, int]:
        """And when it is due."""
        first, first_ms = -1, NEVER_MS
        for timer, due_ms in self.due_ms.items():
            if due_ms < first_ms:
                first, first_ms = timer, due_ms
        return first, first_ms

    def _next_packet(self) -> tuple[bytes, int]:
        packet, arrival_ms = self._inbox.popleft()
        self._inbox_room += self._rooms[len(packet)]
        return packet, arrival_ms

    def _handle(self, event: str, time_ms: int, handler: Callable[..., None], *arguments: object) -> float:
        meter = self.timing.meter
        meter.spent = self.timing.event_s[event]
        self._event_ms = max(self._event_ms, time_ms)  # time never runs back
        self._packets_in_a_row = self._packets_in_a_row + 1 if event == "packet" else 0
        self._is_handling = True
        handler(*arguments)
        self._is_handling = False
        return float(meter.spent)

    def _set_alarm(self) -> None:
        alarm_s = self._time_of(self._next_timer()[1]) if self.due_ms else inf
        if alarm_s <= self._free_at_s:
            self._step_at(self._free_at_s)
        elif alarm_s != self._alarm_at_s and alarm_s < inf:
            self.loop.call_at(alarm_s, self._ring, alarm_s)
        self._alarm_at_s = alarm_s

    def _ring(self, alarm_s: float) -> None:
        if alarm_s == self._alarm_at_s:
            self._step_at(alarm_s)

    # The radio.

    def _prepare_radio(self) -> None:
        """Wait for the radio to start, if it must, and for any sending that holds the processor."""
        profile = self.medium.profile
        if not (self.listening or self.queue):
            self._free_at_s += self.timing.wake_s
            self.awake_s += self.timing.wake_s
        packets, self._outbox = self._outbox, []
        self.loop.call_at(self._free_at_s, self._use_radio, (self.node, packets))
        self._free_at_s += sum(profile.blocking_s(len(packet)) for packet, _, _ in packets)

    def _use_radio(self, order: tuple[Firmware, Outbox]) -> None:
        node, packets = order
        if node is not self.node:  # it has lost power since
            return
        super().listen(self._wants_to_listen)
        for packet, reach, restamp in packets:
            self._enqueue(packet, reach, restamp)
        while self._inbox and not self.listening:
            self._next_packet()
        self._on_radio_switched()

    def _on_radio_switched(self) -> None:
        self._set_alarm()

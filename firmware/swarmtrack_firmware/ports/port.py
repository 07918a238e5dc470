"""What all real boards share: timers, the send queue, and a watch on the radio.

A radio offers `restart()`, `switch(active)`, `send(packet)` (False: not now), `busy()` and
`receive(delay_ms)`, after which `rssi_dbm` and `heard_ms` describe the packet. Any error that it raises
restarts it, and so does a minute of silence.
"""

from time import sleep_ms, ticks_add, ticks_diff, ticks_ms

from swarmtrack_protocol.native import const

from ..timers import CONSOLE_TIMER, DRIVER_TIMER, SILENCE_TIMER
from .ccm import Ccm

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

_SILENCE_MS = const(60000)
_MAX_DELAY_MS = const(0x1FFFFFF0)  # `ticks_add` takes no more
_MAX_QUEUED = const(8)


class Port:
    def __init__(self, radio: "Any", config: "dict[str, Any]", aes: "Any", noise: "Any") -> None:
        """`noise(32)` gives at least four random bytes."""
        with open("site.key", "rb") as file:
            ccm = Ccm(aes, file.read())
        self.seal = ccm.seal
        self.unseal = ccm.unseal
        self.noise = noise
        self.radio = radio
        self.config = config
        self.node = self.driver = self.console = None  # type: Any
        self.dropped = self._silences = 0
        self.time = ticks_ms()  # of the event being handled
        self._timers = {}  # type: dict[int, Any]
        self.queue = []  # type: list[tuple[bytes, Any]]  # each with its deadline
        self._listening = self.active = True  # as the node wants the radio, and as it is
        self._heard = False

    def now_ms(self) -> int:
        return self.time & 0x3FFFFFFF  # type: ignore[operator]

    def set_timer(self, timer: int, delay_ms: int) -> None:
        self._timers[timer] = ticks_add(self.time, min(delay_ms, _MAX_DELAY_MS))

    def cancel_timer(self, timer: int) -> None:
        self._timers.pop(timer, 0)

    def send(self, packet: bytes, reach: int) -> None:
        if 0 < len(packet) <= 250 and len(self.queue) < _MAX_QUEUED:
            # Packets carry the time, so a late one is worse than none.
            self.queue.append((packet, ticks_add(ticks_ms(), self.config["patience_ms"])))
            self.poll(-1)
        else:
            self.dropped += 1

    def listen(self, active: bool) -> None:
        self._listening = active

    def write_serial(self, data: bytes) -> None:
        self.console.write(data)
        self.set_timer(CONSOLE_TIMER, 0)

    def signal(self) -> int:
        return (self.radio.rssi_dbm + 256) * 16 if self.config["signal"] else 0

    def battery(self) -> int:
        if not self.config["battery"]:
            return 65535
        pin, empty_mv, full_mv = self.config["battery"]
        level = 65535 * (self.pin_mv(pin) - empty_mv) // (full_mv - empty_mv)  # type: int
        return max(0, min(65535, level))

    def pin_mv(self, pin: int) -> int:
        raise NotImplementedError

    def entropy(self) -> int:
        data = self.noise(32)  # type: bytes
        return int.from_bytes(data[:3], "big") << 6 | data[3] >> 2

    def rest(self, delay_ms: int) -> None:
        """Wait with the radio off."""
        sleep_ms(delay_ms)

    def start(self) -> None:
        self.time = ticks_ms()
        self.set_timer(SILENCE_TIMER, _SILENCE_MS)
        if self.driver:
            self.set_timer(DRIVER_TIMER, 0)
        self.node.start()

    def close(self) -> None:
        if self.driver:
            self.driver.close()

    def step(self) -> None:
        """Handle at most one timer and one packet, waiting up to a second for either."""
        now = ticks_ms()
        delay_ms = 1000
        first = 0
        for timer in self._timers:
            left_ms = ticks_diff(self._timers[timer], now)
            if left_ms < delay_ms:
                delay_ms = left_ms
                first = timer
        if delay_ms <= 0:
            delay_ms = 0
            del self._timers[first]
            self.time = now
            self.on_timer(first)
        packet = self.poll(delay_ms)
        if packet and self._listening:
            self._heard = True
            self._silences = 0
            self.set_timer(SILENCE_TIMER, _SILENCE_MS)
            # The time of arrival is the better one for the network's clock, but time must not run back.
            if ticks_diff(self.radio.heard_ms, self.time) > 0:
                self.time = self.radio.heard_ms
            self.node.on_packet(packet)

    def on_timer(self, timer: int) -> None:
        if timer == DRIVER_TIMER:
            self.set_timer(timer, self.driver.poll_ms)
            clock = self.node.clock
            clock.update()
            self.driver.poll(clock.phase_ms)
        elif timer == CONSOLE_TIMER:
            self.set_timer(timer, self.console.drain())
            data = self.console.read()
            if data:
                self.node.on_serial(data)
        elif timer == SILENCE_TIMER:
            self.set_timer(timer, _SILENCE_MS)
            self._silences += 1
            # Only a board that has heard others before resets, so that a lone one does not do so for ever.
            if self._heard and self._silences > self.config["silent_minutes"]:
                raise OSError("the radio stays silent")
            self.restart()
        else:
            self.node.on_timer(timer)

    def poll(self, delay_ms: int) -> "bytes | None":
        """Send what can go and then, unless the wait is negative, wait for a packet."""
        radio = self.radio
        queue = self.queue
        try:
            on = self._listening or bool(queue) or (self.active and radio.busy())
            if on != self.active:
                radio.switch(on)
                self.active = on
            while queue:
                packet, deadline = entry = queue.pop(0)
                self.dropped += 1
                if ticks_diff(deadline, ticks_ms()) >= 0:
                    sent = radio.send(packet)
                    self.dropped -= 1
                    if not sent:
                        queue.insert(0, entry)
                        break
            if queue or (on and not self._listening):
                delay_ms = min(delay_ms, 2)
            if delay_ms >= 0:
                if on:
                    return radio.receive(delay_ms)  # type: ignore[no-any-return]
                self.rest(delay_ms)
        except (OSError, RuntimeError, ValueError) as error:
            print("radio:", repr(error))
            self.restart()
        return None

    def restart(self) -> None:
        self.radio.restart()
        self.active = True

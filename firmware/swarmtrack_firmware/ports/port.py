"""What all real boards share: timers, the send queue, and a watch on the radio.

A radio offers `restart()`, `switch(active)`, `send(packet)` (False: not now), `busy()` and
`receive(delay_ms)`, after which `rssi_dbm` and `heard_ms` describe the packet. Any error that it raises
restarts it, and so does a long silence: no authentic packet for a minute, or for several meetings.
"""

from time import sleep_ms, ticks_add, ticks_diff, ticks_ms

from swarmtrack_protocol.native import const

from ..settings import load
from ..timers import CONSOLE_TIMER, DRIVER_TIMER, SILENCE_TIMER
from .ccm import Ccm

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_MAX_DELAY_MS = const(0x1FFFFFF0)  # `ticks_add` takes no more
_MAX_QUEUED = const(8)
_MAX_PACKETS_BEFORE_TIMER = const(32)  # more than any receive buffer holds, yet a flood starves no timer
_KEY_BYTES = const(16)  # the radio's; phones' keys may follow it
_LONGEST_WAIT_MS = const(1000)  # so that the watchdog is fed
_SENDING_WAIT_MS = const(2)  # between looks at a radio that has something to send


class Port:
    def __init__(self, radio: "Any", config: "dict[str, Any]", aes: "Any", noise: "Any") -> None:
        """`noise(32)` gives at least four random bytes."""
        with open(config["folder"] + "site.key", "rb") as file:
            self._ccm = Ccm(aes, file.read(_KEY_BYTES))
        self.seal = self._ccm.seal
        self.encrypt_block = self._ccm.encrypt_block
        self.noise = noise
        self.radio = radio
        self.config = config
        self.node = self.driver = self.console = None  # type: Any
        self.dropped = self._silences = self._packets_before_timer = self._restamp_ms = 0
        self.time = ticks_ms()  # of the event being handled
        self._timers = {}  # type: dict[int, Any]
        self._timeouts = {}  # type: dict[int, int]  # delays that begin when all is sent
        self.queue = []  # type: list[Any]  # each a packet, its restamp, its event's time and its deadline
        self._listening = self.active = True  # as the node wants the radio, and as it is
        self._heard = False

    def now_ms(self) -> int:
        return self.time & 0x3FFFFFFF  # type: ignore[operator]

    def heard_ago_ms(self) -> int:
        return max(0, ticks_diff(self.time, self.radio.heard_ms))

    def set_timer(self, timer: int, delay_ms: int) -> None:
        self._timeouts.pop(timer, 0)
        self._timers[timer] = ticks_add(self.time, min(delay_ms, _MAX_DELAY_MS))

    def set_timeout(self, timer: int, delay_ms: int) -> None:
        self._timers.pop(timer, 0)
        self._timeouts[timer] = min(delay_ms, _MAX_DELAY_MS)

    def cancel_timer(self, timer: int) -> None:
        self._timers.pop(timer, 0)
        self._timeouts.pop(timer, 0)

    def send(self, packet: bytes, reach: int, restamp: "Callable[[int], bytes] | None" = None) -> None:
        if 0 < len(packet) <= 250 and len(self.queue) < _MAX_QUEUED:
            self._use_radio(self._switch, True)
            # Packets carry the time, so a late one is worse than none.
            self.queue.append((packet, restamp, self.time, ticks_add(ticks_ms(), self.config["patience_ms"])))
            self._use_radio(self._send_queued)
        else:
            self.dropped += 1

    def unseal(self, nonce: bytes, header: bytes, sealed: bytes, key: bytes = b"") -> "bytes | None":
        payload = self._ccm.unseal(nonce, header, sealed, key)
        if payload is not None:  # a broken radio may still give garbage
            self.note_heard()
        return payload

    def note_heard(self) -> None:
        self._heard = True
        self._silences = 0
        self.set_timer(SILENCE_TIMER, self.config["silence_ms"])

    def listen(self, active: bool) -> None:
        self._listening = active

    def signal(self) -> int:
        return (self.radio.rssi_dbm + 256) * 16 if self.config["signal"] else 0

    def battery(self) -> int:
        if not self.config["battery"]:
            return 65535
        pin, empty_mv, full_mv = self.config["battery"]
        level = 65535 * (self.pin_mv(pin) - empty_mv) // (full_mv - empty_mv)  # type: int
        return max(0, min(65535, level))

    if TYPE_CHECKING:

        def pin_mv(self, pin: int) -> int: ...

    def update_port(self) -> "Any":
        return load("swarmtrack_firmware.ports.update_port", "UpdatePort")(self)

    def entropy(self) -> int:
        data = self.noise(32)  # type: bytes
        return int.from_bytes(data[:3], "big") << 6 | data[3] >> 2

    def slept_ms(self) -> int:
        return 0

    def steer_clock(self, early_ms: int, trim: int) -> None:
        for timer, due in self._timers.items():
            self._timers[timer] = ticks_add(due, -early_ms)

    def longest_wait_ms(self, is_sending: bool) -> int:
        return _SENDING_WAIT_MS if is_sending else _LONGEST_WAIT_MS

    def rest(self, delay_ms: int) -> None:
        """Wait with the radio off."""
        sleep_ms(delay_ms)

    def receive(self, delay_ms: int) -> "bytes | None":
        """Wait with it on. It may give up early."""
        return self.radio.receive(delay_ms)  # type: ignore[no-any-return]

    def start(self) -> None:
        self.time = ticks_ms()
        self.set_timer(SILENCE_TIMER, self.config["silence_ms"])
        if self.driver:
            self.set_timer(DRIVER_TIMER, 0)
        self.node.start()

    def close(self) -> None:
        if self.driver:
            self.driver.close()

    def step(self) -> None:
        """Handle at most one packet or timer, waiting a little for it."""
        is_sending = bool(self._use_radio(self._send_queued) or self.queue)
        if self._timeouts and not is_sending:
            for timer, delay_ms in self._timeouts.items():
                self._timers[timer] = ticks_add(ticks_ms(), delay_ms)
            self._timeouts.clear()
        self._use_radio(self._switch, self._listening or is_sending)

        now = ticks_ms()
        wait_ms = self.longest_wait_ms(is_sending)
        first = 0
        for timer in self._timers:
            left_ms = ticks_diff(self._timers[timer], now)
            if left_ms < wait_ms:
                wait_ms = left_ms
                first = timer
        is_timer_due = wait_ms <= 0

        packet = None
        if not self.active:
            self.rest(max(0, wait_ms))
        elif not is_timer_due or self._packets_before_timer < _MAX_PACKETS_BEFORE_TIMER:
            packet = self._use_radio(self.receive, max(0, wait_ms))
        if packet:
            self._packets_before_timer = self._packets_before_timer + 1 if is_timer_due else 0
            if self._listening:
                # The time of arrival is the better one for the network's clock, but time must not run back.
                if ticks_diff(self.radio.heard_ms, self.time) > 0:
                    self.time = self.radio.heard_ms
                self.node.on_packet(packet)
        elif is_timer_due:
            self._packets_before_timer = 0
            del self._timers[first]
            self.time = ticks_ms()
            self.on_timer(first)

    def on_timer(self, timer: int) -> None:
        if timer == DRIVER_TIMER:
            self.set_timer(timer, self.driver.poll_ms)
            clock = self.node.clock
            clock.update()
            self.driver.poll(clock.phase_ms)
        elif timer == CONSOLE_TIMER:
            self.console.serve(self)
        elif timer == SILENCE_TIMER:
            self.set_timer(timer, self.config["silence_ms"])
            self._silences += 1
            # Only a board that has heard others before resets, so that a lone one does not do so for ever.
            if self._heard and self._silences > self.config["most_silences"]:
                raise OSError("the radio stays silent")
            self.restart()
        else:
            self.node.on_timer(timer)

    def _use_radio(self, action: "Callable[..., Any]", *arguments: object) -> "Any":
        """What the action gives; None if the radio failed, and was restarted."""
        try:
            return action(*arguments)
        except (OSError, RuntimeError, ValueError) as error:
            print("radio:", repr(error))
            self.restart()
        return None

    def _switch(self, active: bool) -> None:
        if active != self.active:
            self.radio.switch(active)
            self.active = active

    def _send_queued(self) -> bool:
        """Send what can go. Tells whether anything is still waiting, or on air."""
        queue = self.queue
        while queue:
            packet, restamp, event_time, deadline = entry = queue.pop(0)
            self.dropped += 1  # until it is known not to be
            now = ticks_ms()
            if ticks_diff(deadline, now) >= 0:
                if restamp:  # its sealing will take about as long as it last did
                    packet = restamp(ticks_diff(now, event_time) + self._restamp_ms)
                    self._restamp_ms = ticks_diff(ticks_ms(), now)
                is_sent = self.radio.send(packet)
                self.dropped -= 1
                if not is_sent:
                    queue.insert(0, entry)
                    return True
        return self.active and self.radio.busy()

    def restart(self) -> None:
        self.radio.restart()
        self.active = True

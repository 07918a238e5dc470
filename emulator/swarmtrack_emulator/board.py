"""The virtual board: `swarmtrack_firmware.board.Board`, and the state that the medium keeps for its radio.

This one is ideal: it computes, notices a packet and wakes its radio in no time. `TimedBoard` does not.
"""

from collections.abc import Callable
from hashlib import blake2s
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from swarmtrack_firmware.ports.duty_limiter import DutyLimiter

from .cipher import Cipher
from .files import VirtualFiles
from .flash import VirtualFlash

if TYPE_CHECKING:
    from .medium import Medium

TICKS_PERIOD_MS = 1 << 30
TIMER_COUNT = 24
MAX_PACKET_BYTES = 250
FULL_BATTERY = 65535

Restamp = Callable[[], bytes] | None  # makes a packet anew as it goes on air
Queue = list[tuple[bytes, float, float, Restamp]]  # each packet with its reach and deadline


class Firmware(Protocol):
    """What a board calls."""

    def start(self) -> None: ...
    def on_timer(self, timer: int) -> None: ...
    def on_packet(self, packet: bytes) -> None: ...
    def on_reading(self, tag: int, level: int, bearing: int) -> None: ...


class Usage(NamedTuple):
    """Since the run began."""

    spent_j: float  # on everything, computing included
    radio_on_s: float
    computing_s: float


def _ignore(_: bytes) -> None:
    pass


def _no_signal(_: bytes) -> int:
    return 0


class VirtualBoard(VirtualFiles):
    __slots__ = (
        "awake_s",
        "battery_j",
        "boots",
        "busy_from_s",
        "cipher",
        "computing_s",
        "distances_m",
        "draws",
        "dropped",
        "due_ms",
        "empty_at_s",
        "flash",
        "hearing",
        "id",
        "index",
        "limiter",
        "listening",
        "loop",
        "medium",
        "neighbours",
        "node",
        "offset_ms",
        "on_packet",
        "overflows",
        "queue",
        "quiet_at_s",
        "rate_ms",
        "read_signal",
        "seal",
        "seed",
        "sink_rank",
        "spent_j",
        "storage",
        "timeouts",
        "timers",
        "unseal",
        "woke_at_s",
        "write_serial",
    )  # fmt: skip

    def __init__(self, medium: "Medium", index: int, node_id: int, cipher: Cipher, seed: int) -> None:
        super().__init__()
        self.medium = medium
        self.loop = medium.loop
        self.index = index
        self.id = node_id
        self.seed = seed
        self.use_cipher(cipher)
        self.write_serial: Callable[[bytes], None] = _ignore
        self.read_signal: Callable[[bytes], int] = _no_signal  # given the packet being handled
        self.storage: dict[str, bytes] = {}
        self.flash = VirtualFlash()
        self.draws = 0
        self.boots = 0

        self.node: Firmware | None = None  # None while it has no power
        self.on_packet: Callable[[bytes], None] = _ignore
        self.timers = [0] * TIMER_COUNT  # the token of each timer's live setting
        self.due_ms: dict[int, int] = {}  # by timer, before wrapping
        self.timeouts: dict[int, int] = {}  # the delay of each timer that waits for the queue to empty
        self.rate_ms = 1000.0  # ticks in a true second
        self.offset_ms = 0.0  # ticks at time 0, before wrapping; large enough that none is negative

        self.battery_j = float("inf")
        self.spent_j = 0.0  # on packets and computing; `Medium.spent_j` adds the idle draw
        self.empty_at_s: float | None = None
        self.awake_s = 0.0  # up to `woke_at_s`
        self.woke_at_s = 0.0
        self.computing_s = 0.0

        self.listening = False
        self.queue: Queue = []
        self.dropped = 0
        self.overflows = 0  # arrivals lost to a full buffer, which the firmware cannot know of
        self.limiter: DutyLimiter | None = None  # under a duty cycle
        self.neighbours: list[VirtualBoard] | None = None  # nearest first; found at the first transmission
        self.distances_m: list[float] = []
        self.sink_rank = 0  # the sink's place among the neighbours
        self.busy_from_s = self.quiet_at_s = float("-inf")  # the latest spell of signal at this radio
        self.hearing: object = None  # the transmission that it has so far received undisturbed

    def power_on(self, node: Firmware, silent_ms: int = 0) -> None:
        """It is known to have sent nothing for so long."""
        self.boots += 1
        if prices := self.medium.duty_prices:
            self.limiter = DutyLimiter(prices, self.now_ms() - silent_ms)
        self.node = node
        self.on_packet = node.on_packet
        self.listen(True)
        node.start()

    def power_off(self) -> None:
        """Only `storage`, `flash` and `files` outlive this."""
        self.queue = []
        self.listen(False)
        self.node = None
        self.on_packet = _ignore
        self.timers = [0] * TIMER_COUNT
        self.due_ms = {}
        self.timeouts = {}

    def now_ms(self) -> int:
        return int(self.loop.now_s * self.rate_ms + self.offset_ms) & TICKS_PERIOD_MS - 1

    def heard_ago_ms(self) -> int:
        return 0

    def _ticks_ms(self) -> int:
        """Before wrapping."""
        return int(self.loop.now_s * self.rate_ms + self.offset_ms)

    def _time_of(self, ticks_ms: int) -> float:
        """A microsecond into the tick, so that rounding cannot show the tick before."""
        return (ticks_ms + 0.001 - self.offset_ms) / self.rate_ms

    def set_timer(self, timer: int, delay_ms: int) -> None:
        loop = self.loop
        self.timeouts.pop(timer, None)
        self.timers[timer] = token = loop.scheduled + 1 << 5 | timer
        self.due_ms[timer] = due_ms = self._ticks_ms() + delay_ms
        loop.call_at(self._time_of(due_ms), self._fire, token)

    def set_timeout(self, timer: int, delay_ms: int) -> None:
        self.cancel_timer(timer)
        self.timeouts[timer] = delay_ms
        if not self.queue:
            self.loop.call_at(self.loop.now_s, self.start_timeouts)

    def start_timeouts(self, _: None = None) -> None:
        """Unless a packet is left to send."""
        if not self.queue:
            for timer, delay_ms in list(self.timeouts.items()):
                self.set_timer(timer, delay_ms)

    def cancel_timer(self, timer: int) -> None:
        self.due_ms.pop(timer, None)
        self.timeouts.pop(timer, None)
        self.timers[timer] = 0

    def _fire(self, token: int) -> None:
        if self.timers[token & 31] == token and self.node is not None:
            del self.due_ms[token & 31]
            self.node.on_timer(token & 31)

    def slept_ms(self) -> int:
        return 0

    def steer_clock(self, early_ms: int, trim: int) -> None:
        for timer, due_ms in list(self.due_ms.items()):
            self.set_timer(timer, max(0, due_ms - early_ms - self._ticks_ms()))

    def use_cipher(self, cipher: Cipher) -> None:
        self.cipher = cipher
        self.seal: Callable[..., bytes] = cipher.seal
        self.unseal: Callable[..., bytes | None] = cipher.unseal

    def encrypt_block(self, block: bytes) -> bytes:
        return self.cipher.encrypt_block(block)

    def note_heard(self) -> None:
        """Its radio never needs restarting."""

    def extra_j(self, until_s: float) -> float:
        """What it has drawn beyond the profile's figures."""
        return 0.0

    def take_reading(self, tag: int, level: int, bearing: int) -> None:
        if self.node is not None:
            self.node.on_reading(tag, level, bearing)

    def take_serial(self, data: bytes) -> None:
        sink: Any = self.node
        if sink is not None:
            sink.on_serial(data)

    def send(self, packet: bytes, reach: int, restamp: Callable[[int], bytes] | None = None) -> None:
        self._enqueue(packet, reach, restamp and self._counting_from(self._ticks_ms(), restamp))

    def _counting_from(self, event_ms: int, restamp: Callable[[int], bytes]) -> Restamp:
        return lambda: restamp(self._ticks_ms() - event_ms)

    def _enqueue(self, packet: bytes, reach: int, restamp: Restamp) -> None:
        if not 0 < len(packet) <= MAX_PACKET_BYTES:
            raise ValueError(f"node {self.id} sent {len(packet)} bytes; a packet has 1 to {MAX_PACKET_BYTES}")
        queue, medium = self.queue, self.medium
        if len(queue) >= medium.profile.queue_packets:
            self.dropped += 1
            return
        queue.append((bytes(packet), medium.reach_m(reach), self.loop.now_s + medium.patience_s, restamp))
        if len(queue) == 1:
            medium.contend(self)

    def listen(self, on: bool) -> None:
        if on == self.listening:
            return
        self.listening = on
        if on:
            self.woke_at_s = self.loop.now_s
        else:
            self.hearing = None
            self.awake_s += self.loop.now_s - self.woke_at_s

    def signal(self) -> int:
        return self.read_signal(self.medium.arriving)

    def radio_on_s(self) -> float:
        """Since the run began, waking and sending included."""
        return self.awake_s + (self.loop.now_s - self.woke_at_s if self.listening else 0.0)

    def usage(self) -> Usage:
        return Usage(self.medium.spent_j(self), self.radio_on_s(), self.computing_s)

    def battery(self) -> int:
        return max(0, int(FULL_BATTERY * (1 - self.medium.spent_j(self) / self.battery_j)))

    def load(self, name: str) -> bytes | None:
        return self.storage.get(name)

    def store(self, name: str, data: bytes) -> None:
        self.storage[name] = bytes(data)

    def update_port(self) -> VirtualFlash:
        return self.flash

    def entropy(self) -> int:
        self.draws += 1
        digest = blake2s(b"%d %d %d" % (self.seed, self.id, self.draws), digest_size=4).digest()
        return int.from_bytes(digest) >> 2

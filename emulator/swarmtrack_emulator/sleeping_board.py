"""A timed board whose processor sleeps, as `swarmtrack_firmware.ports.sleeping_board` has it on an ESP32."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import inf
from random import Random
from typing import TYPE_CHECKING, Any

from .board import TICKS_PERIOD_MS, Firmware, VirtualBoard
from .cipher import Cipher
from .oscillator import DEEP_SLEEP_FACTOR, Oscillator
from .timed_board import TimedBoard, Timing

if TYPE_CHECKING:
    from .medium import Medium

TRIM_PARTS = 1 << 20
STEADY_S = 5.0  # the oscillator's rate is drawn at most so often


@dataclass(frozen=True)
class Sleeping:
    """How a site's boards sleep."""

    drift_ppm: float  # the most that the oscillator's steady error may be
    while_listening: bool  # its radio can wake it
    resume_s: float  # of computing, to leave light sleep and return to it
    deep_w: float
    boot_s: float  # from deep sleep until the firmware starts
    boot_j: float
    awake_w: float
    awake_shares: Mapping[int, float]  # by id: of the time, in which a node stays awake to read its sensor


class SleepingBoard(TimedBoard):
    def __init__(
        self,
        medium: "Medium",
        index: int,
        node_id: int,
        cipher: Cipher,
        seed: int,
        timing: Timing,
        sleeping: Sleeping,
        create_firmware: Callable[[VirtualBoard], Firmware],
    ) -> None:
        super().__init__(medium, index, node_id, cipher, seed, timing)
        self.sleeping = sleeping
        self._create_firmware = create_firmware
        self._oscillator = Oscillator(sleeping.drift_ppm, Random(f"{seed} {node_id} sleep"))
        self._asleep_share = 1 - sleeping.awake_shares.get(node_id, 0.0)
        self._error, self._drawn_s = 0.0, -inf
        self._trim = 0.0
        self._rate = 1.0  # over the crystal's
        self._is_asleep = False  # but for computing, which takes too little time to count
        self._slept_s = self._counted_s = 0.0  # in light sleep, up to that time
        self._deep_s = 0.0  # in deep sleep, but for one that lasts
        self._deep_since_s: float | None = None
        self._saved: bytes | None = None

    def power_off(self) -> None:
        super().power_off()
        self._saved = None
        self._trim = 0.0
        self._choose_oscillator()
        if self._deep_since_s is not None:
            self._deep_s += self.loop.now_s - self._deep_since_s
            self._deep_since_s = None

    def extra_j(self, until_s: float) -> float:
        light_w = self.medium.profile.sleep_w
        deep_s = self._deep_s + (0.0 if self._deep_since_s is None else until_s - self._deep_since_s)
        reading_s = (1 - self._asleep_share) * (until_s - self.medium.started_s)
        return reading_s * (self.sleeping.awake_w - light_w) + deep_s * (self.sleeping.deep_w - light_w)

    # What the firmware calls.

    def slept_ms(self) -> int:
        self._count_sleep()
        return int(1000 * self._slept_s) & TICKS_PERIOD_MS - 1

    def steer_clock(self, early_ms: int, trim: int) -> None:
        super().steer_clock(early_ms, trim)
        self._trim = trim / TRIM_PARTS

    def sleep_deeply(self, delay_ms: int, saved: bytes) -> None:
        self.loop.call_at(self.loop.now_s, self._switch_off, (self.node, delay_ms, saved))

    def take_saved(self) -> bytes | None:
        saved, self._saved = self._saved, None
        return saved

    # Light sleep.

    def _handle(self, event: str, time_ms: int, handler: Callable[..., None], *arguments: object) -> float:
        computing_s = super()._handle(event, time_ms, handler, *arguments)
        resume_s = self.sleeping.resume_s if self._is_asleep and self.loop.now_s > self._free_at_s else 0.0
        self._choose_oscillator()
        return computing_s + resume_s

    def _on_radio_switched(self) -> None:
        self._choose_oscillator()
        super()._on_radio_switched()

    def _count_sleep(self) -> None:
        now_s = self.loop.now_s
        if self._is_asleep:
            self._slept_s += (now_s - self._counted_s) * self._asleep_share
        self._counted_s = now_s

    def _choose_oscillator(self) -> None:
        """The clock runs on from the same reading."""
        now_s = self.loop.now_s
        self._count_sleep()
        self._is_asleep = self.node is not None and (self.sleeping.while_listening or not self.listening)
        if now_s > self._drawn_s + STEADY_S:
            self._error, self._drawn_s = self._oscillator.error(now_s), now_s
        gain = (1 + self._error) * (1 + self._trim) - 1
        rate = 1 + gain * self._asleep_share if self._is_asleep else 1.0
        if rate != self._rate:
            rate_ms = self.rate_ms * rate / self._rate
            self.offset_ms += now_s * (self.rate_ms - rate_ms)
            self.rate_ms, self._rate = rate_ms, rate

    # Deep sleep.

    def _switch_off(self, order: tuple[Any, int, bytes]) -> None:
        node, delay_ms, saved = order
        if node is not self.node:
            return
        now_s = self.loop.now_s
        self.power_off()
        self._saved, self._deep_since_s = saved, now_s
        delay_s = delay_ms / self.rate_ms / (1 + DEEP_SLEEP_FACTOR * self._error)
        self.loop.call_at(now_s + delay_s + self.sleeping.boot_s, self._start_afresh, (now_s, delay_ms))

    def _start_afresh(self, order: tuple[float, int]) -> None:
        since_s, delay_ms = order
        if since_s != self._deep_since_s:  # it has lost power since
            return
        now_s = self.loop.now_s
        self._deep_s += now_s - since_s
        self._deep_since_s = None
        self.spent_j += self.sleeping.boot_j
        self.computing_s += self.sleeping.boot_s
        self.offset_ms = (self.sleeping.boot_s - now_s) * self.rate_ms
        self.power_on(self._create_firmware(self), delay_ms)

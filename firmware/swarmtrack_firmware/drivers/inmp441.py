"""INMP441 microphone on I2S: signed 24-bit samples at the top of 32-bit slots."""

from array import array

from swarmtrack_protocol.native import const, micropython, ptr32

from .microphone import Microphone

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

    from . import Push

_BLOCK = const(256)
_STARTUP_BLOCKS = const(16)  # it is silent for 2**18 clocks, at 64 a sample


@micropython.viper
def _to_offset_binary(samples: ptr32, count: int) -> int:
    for i in range(count):
        samples[i] = (samples[i] >> 10 & 0x3FFFFF) ^ 0x200000
    return count


class Device(Microphone):
    def __init__(self, bus: "Any", config: "dict[str, Any]", push: "Push") -> None:
        super().__init__(bus, config, push)
        self.samples = array("i", range(_BLOCK))
        self.filling = False
        self.warming = _STARTUP_BLOCKS
        bus.irq(self._on_filled)  # which also makes `readinto` return at once

    def poll(self, now_ms: int) -> None:
        if not self.warming:
            super().poll(now_ms)
        elif not self.filling:
            self.warming -= 1
            self._fill()

    def measure(self, first: bool) -> None:
        if first:
            self.stale = True  # the buffer holds sound from the last window
        if not self.filling:
            if not self.stale:
                _to_offset_binary(self.samples, _BLOCK)
                self.add_block(self.samples)
            self.stale = False
            self._fill()

    def _fill(self) -> None:
        self.filling = True
        self.bus.readinto(self.samples)

    def _on_filled(self, _bus: object) -> None:
        self.filling = False

"""An analogue microphone on the ADC. Its bus is a function that takes one sample."""

from array import array

from swarmtrack_protocol.native import const

from .microphone import Microphone

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

    from . import Push

_BLOCK = const(64)  # few enough to keep the main loop waiting for some milliseconds only


class Device(Microphone):
    def __init__(self, bus: "Any", config: "dict[str, Any]", push: "Push") -> None:
        super().__init__(bus, config, push)
        self.samples = array("i", range(_BLOCK))

    def measure(self, first: bool) -> None:
        samples = self.samples
        read = self.bus
        for i in range(_BLOCK):
            samples[i] = read()
        self.add_block(samples)

    def close(self) -> None:
        """The ADC holds nothing that a restart needs."""

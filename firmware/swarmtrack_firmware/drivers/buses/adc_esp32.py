"""An ESP32's ADC, as a function that gives 16-bit samples."""

import machine

from swarmtrack_protocol.native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any


def connect(config: "dict[str, Any]") -> "Any":
    return machine.ADC(machine.Pin(config["adc_pin"]), atten=machine.ADC.ATTN_11DB).read_u16

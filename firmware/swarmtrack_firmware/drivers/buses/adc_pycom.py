"""A Pycom board's ADC, as a function that gives 12-bit samples."""

import machine

from swarmtrack_protocol.native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any


def connect(config: "dict[str, Any]") -> "Any":
    pycom = machine  # type: Any  # its arguments are not those of the ESP32 port
    return pycom.ADC().channel(pin=config["adc_pin"], attn=pycom.ADC.ATTN_11DB).value

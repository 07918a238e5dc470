"""A Pycom board's second UART."""

import machine

from swarmtrack_protocol.native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any


def connect(config: "dict[str, Any]") -> "Any":
    pycom = machine  # type: Any  # its arguments are not those of the ESP32 port
    pins = (config["tx_pin"], config["rx_pin"])
    return pycom.UART(1, baudrate=config["baud"], pins=pins, rx_buffer_size=1024)

"""An ESP32's second UART. Both pins are always named, since the default ones belong to the flash."""

import machine

from swarmtrack_protocol.native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any


def connect(config: "dict[str, Any]") -> "Any":
    return machine.UART(1, baudrate=config["baud"], rx=config["rx_pin"], tx=config["tx_pin"], rxbuf=1024)

"""An ESP32's Bluetooth radio."""

import bluetooth

from swarmtrack_protocol.native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any


def connect(config: "dict[str, Any]") -> "Any":
    radio = bluetooth.BLE()
    radio.active(True)
    return radio

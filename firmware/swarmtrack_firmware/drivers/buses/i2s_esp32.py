"""An ESP32's I2S input: the left channel in 32-bit slots."""

import machine

from swarmtrack_protocol.native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any


def connect(config: "dict[str, Any]") -> "Any":
    return machine.I2S(
        0,
        sck=machine.Pin(config["sck_pin"]),
        ws=machine.Pin(config["ws_pin"]),
        sd=machine.Pin(config["sd_pin"]),
        mode=machine.I2S.RX,
        bits=32,
        format=machine.I2S.MONO,
        rate=16000,
        ibuf=4096,  # the oldest sound in it is 32 ms old
    )

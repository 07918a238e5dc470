"""ESP32, S3 and C3. Records go in ESP-IDF's NVS, which levels wear and survives power cuts."""

import os

import machine
from cryptolib import aes
from esp32 import NVS

from swarmtrack_protocol.native import const

from .port import Port

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

_NOT_FOUND = const(-0x1102)


class Board(Port):
    def __init__(self, radio: "Any", config: "dict[str, Any]") -> None:
        super().__init__(radio, config, aes, os.urandom)
        self._nvs = NVS("swarmtrack")

    def load(self, name: str) -> "bytes | None":
        data = bytearray(900)
        try:
            size = self._nvs.get_blob(name, data)
            return bytes(data[:size])
        except OSError as error:
            if error.args[0] != _NOT_FOUND:
                raise
        return None

    def store(self, name: str, data: bytes) -> None:
        self._nvs.set_blob(name, data)
        self._nvs.commit()

    def pin_mv(self, pin: int) -> int:
        return machine.ADC(machine.Pin(pin), atten=machine.ADC.ATTN_11DB).read_uv() // 1000

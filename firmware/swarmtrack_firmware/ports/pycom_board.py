"""Pycom boards. Records go in ESP-IDF's NVS, as text, since Pycom's calls stop at a zero byte."""

import binascii

import machine
import network
import pycom
from crypto import AES, getrandbits

from swarmtrack_protocol.native import const

from .port import Port

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any


class Aes:
    """Pycom's cipher, with the `encrypt` of `cryptolib`'s."""

    def __init__(self, key: bytes, mode: int) -> None:
        self._cipher = AES(key, mode)

    def encrypt(self, block: bytes, result: "bytearray | None" = None) -> bytes:
        encrypted = self._cipher.encrypt(block)  # type: bytes
        if result:
            result[:] = encrypted
        return encrypted


class Board(Port):
    def __init__(self, radio: "Any", config: "dict[str, Any]") -> None:
        super().__init__(radio, config, Aes, getrandbits)
        pycom.heartbeat(False)
        # As sold, it serves FTP and Telnet under published passwords, which would give the key away.
        network.Server().deinit()  # type: ignore[attr-defined]
        if pycom.wifi_on_boot():
            pycom.wifi_on_boot(False, True)

    def load(self, name: str) -> "bytes | None":
        text = pycom.nvs_get(name, None)
        return None if text is None else binascii.unhexlify(text)

    def store(self, name: str, data: bytes) -> None:
        pycom.nvs_set(name, binascii.hexlify(data))

    def pin_mv(self, pin: int) -> int:
        adc = machine.ADC()  # type: ignore[call-arg]
        return int(adc.channel(pin="P" + str(pin), attn=adc.ATTN_11DB).voltage())  # type: ignore[attr-defined]

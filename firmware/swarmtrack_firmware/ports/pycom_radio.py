"""Raw LoRa on a Pycom board, whose driver listens before it sends."""

import errno
import socket
from time import sleep_ms, ticks_diff, ticks_ms

import network

from swarmtrack_protocol.native import const

from .lora_radio import LoRaRadio

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any  # noqa: F401

_POLL_MS = const(5)  # the most by which a packet's time of arrival is late


class Radio(LoRaRadio):
    _socket = None  # type: Any

    def restart(self) -> None:
        config = self.config
        if self._socket:
            self._socket.close()
        modem = network.LoRa  # type: ignore[attr-defined]
        self._lora = modem(
            mode=modem.LORA,
            region=getattr(modem, config["region"]),
            frequency=config["frequency_khz"] * 1000,
            tx_power=config["power_dbm"],
            sf=config["spreading_factor"],
            public=False,  # the sync word of private networks, as on the other boards
        )
        self._socket = socket.socket(socket.AF_LORA, socket.SOCK_RAW)  # type: ignore[attr-defined]
        self._socket.setblocking(False)
        self._airtime_ms = 0

    def switch(self, active: bool) -> None:
        self._lora.power_mode(self._lora.ALWAYS_ON if active else self._lora.TX_ONLY)

    def busy(self) -> bool:
        """Packets are handed over no faster than they leave, so none grows stale in the driver's queue."""
        return 0 <= ticks_diff(ticks_ms(), self._sent_ms) < self._airtime_ms

    def transmit(self, packet: bytes) -> bool:
        try:
            self._socket.send(packet)
        except OSError as error:
            if error.args[0] != errno.EAGAIN:
                raise
            return False
        self._sent_ms = ticks_ms()
        blocks = self.limiter.blocks(len(packet))
        self._airtime_ms = 1 + (self.config["packet_us"] + self.config["block_us"] * blocks) // 1000
        return True

    def pause(self, limit_ms: int) -> None:
        sleep_ms(min(limit_ms, _POLL_MS))  # a real sleep, on a Pycom

    def poll(self) -> "bytes | None":
        packet = self._socket.recv(255)  # type: bytes
        if packet:
            self.rssi_dbm = self._lora.stats().rssi
            self.heard_ms = ticks_ms()
        return packet

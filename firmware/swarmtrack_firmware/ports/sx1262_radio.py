"""An SX1262 beside an ESP32."""

from time import ticks_ms

from swarmtrack_protocol.native import const

from .modem_radio import ModemRadio

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any  # noqa: F401

_GET_RSSI_INST = const(0x15)  # answers with a status, then half decibels below a milliwatt


class Radio(ModemRadio):
    _interrupt_ms = None  # type: Any

    def configure(self) -> None:
        super().configure()
        self._modem.set_irq_callback(self._on_interrupt)

    def _on_interrupt(self) -> None:
        self._interrupt_ms = ticks_ms()

    def poll(self) -> "bytes | None":
        # The driver forgets its interrupt's time, and gives a packet that of the poll.
        packet = super().poll()
        if packet and self._interrupt_ms is not None:
            self.heard_ms = self._interrupt_ms
            self._interrupt_ms = None
        return packet

    def channel_dbm(self) -> int:
        return -self.exchange(_GET_RSSI_INST, 0, 0) >> 1

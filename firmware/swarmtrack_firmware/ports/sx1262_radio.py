"""An SX1262 beside an ESP32."""

from swarmtrack_protocol.native import const

from .modem_radio import ModemRadio

_GET_RSSI_INST = const(0x15)  # answers with a status, then half decibels below a milliwatt


class Radio(ModemRadio):
    def channel_dbm(self) -> int:
        return -self.exchange(_GET_RSSI_INST, 0, 0) >> 1

"""An SX1276 beside an ESP32, with what its driver gets wrong. Registers are as in its data sheet."""

from swarmtrack_protocol.native import const

from .modem_radio import ModemRadio

_WRITE = const(0x80)
_REG_PA_CONFIG = const(0x09)
_REG_OCP = const(0x0B)
_REG_FIFO_ADDR_PTR = const(0x0D)
_REG_FIFO_RX_CURRENT_ADDR = const(0x10)
_REG_IRQ_FLAGS = const(0x12)
_REG_RSSI_VALUE = const(0x1B)
_REG_PA_DAC = const(0x4D)

_RX_DONE = const(0x40)
_RSSI_ZERO_DBM = const(-157)
_PA_BOOST = const(0x80)
_HIGH_POWER = const(0x87)
_HIGH_POWER_ZERO_DBM = const(5)
_LIMIT_140_MA = const(0x31)  # 20 dBm draws 120 mA, and the limit starts at 100


class Radio(ModemRadio):
    def configure(self) -> None:
        super().configure()
        # The driver makes 17 dBm of 18 and 19, and 10 dBm of 20.
        power_dbm = self.config["high_power_dbm"]
        if power_dbm:
            self.exchange(_WRITE | _REG_OCP, _LIMIT_140_MA)
            self.exchange(_WRITE | _REG_PA_DAC, _HIGH_POWER)
            self.exchange(_WRITE | _REG_PA_CONFIG, _PA_BOOST | power_dbm - _HIGH_POWER_ZERO_DBM)

    def channel_dbm(self) -> int:
        return _RSSI_ZERO_DBM + self.exchange(_REG_RSSI_VALUE, 0)

    def poll(self) -> "bytes | None":
        # The driver reads on from where it last stopped, which is the wrong place once it has skipped
        # a packet. So it is let read only when a packet is there, and after the pointer is put on it.
        if self.busy() or not self.exchange(_REG_IRQ_FLAGS, 0) & _RX_DONE:
            return None
        self.exchange(_WRITE | _REG_FIFO_ADDR_PTR, self.exchange(_REG_FIFO_RX_CURRENT_ADDR, 0))
        return super().poll()

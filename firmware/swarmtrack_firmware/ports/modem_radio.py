"""What the modems on SPI share, through micropython-lib's `lora`."""

import select
from time import sleep_ms, ticks_diff, ticks_ms

import lora
from machine import SPI, Pin

from swarmtrack_protocol.native import const

from .lora_radio import LoRaRadio

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

_BUSY_DBM = const(-90)
_LONGEST_SEND_MS = const(10000)  # a full packet at spreading factor 12 takes under 9 s
_TICK_MS = const(10)  # of the scheduler


class ModemRadio(LoRaRadio):
    def __init__(self, config: "dict[str, Any]") -> None:
        sck, mosi, miso, cs = config["spi"]
        self._spi = SPI(1, baudrate=2000000, sck=Pin(sck), mosi=Pin(mosi), miso=Pin(miso))
        self._cs = Pin(cs, Pin.OUT, value=1)
        self._nothing = select.poll()
        super().__init__(config)

    def restart(self) -> None:
        self.configure()
        self.switch(True)

    def configure(self) -> None:
        """Reset the modem and set it up. It is left in standby."""
        config = self.config
        options = {name: Pin(number) for name, number in config["pins"].items()}
        options.update(config["options"])
        self._modem = getattr(lora, config["chip"])(self._spi, self._cs, **options)  # type: Any

    def switch(self, active: bool) -> None:
        if active:
            self._modem.start_recv(continuous=True)
        else:
            self._modem.sleep()

    def busy(self) -> bool:
        # Polling is also what makes the driver receive again after sending.
        if self._modem.poll_send() is not True:
            return False
        if ticks_diff(ticks_ms(), self._sent_ms) > _LONGEST_SEND_MS:
            raise OSError("sending never ended")
        return True

    def transmit(self, packet: bytes) -> bool:
        if self.channel_dbm() > _BUSY_DBM:
            return False
        self._sent_ms = ticks_ms()
        self._modem.prepare_send(packet)
        self._modem.start_send()
        return True

    def channel_dbm(self) -> int:
        """The signal on the channel now, for which the driver has no call."""
        raise NotImplementedError

    def exchange(self, *command: int) -> int:
        """Pass bytes to the modem itself, past the driver. Gives the last byte of its answer."""
        data = bytearray(command)
        self._cs(0)
        self._spi.write_readinto(data, data)
        self._cs(1)
        return data[-1]

    def pause(self, limit_ms: int) -> None:
        # `sleep_ms` spins through its last tick, so it is kept for meeting a timer. Polling nothing
        # idles until the next tick or the modem's interrupt.
        if limit_ms > _TICK_MS:
            self._nothing.ipoll(1)
        else:
            sleep_ms(1)

    def poll(self) -> "bytes | None":
        packet = self.busy() or self._modem.poll_recv()
        if packet is True or not packet:
            return None
        self.rssi_dbm = int(packet.rssi)
        self.heard_ms = packet.ticks_ms
        return bytes(packet)

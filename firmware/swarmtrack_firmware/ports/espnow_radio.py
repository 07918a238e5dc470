"""ESP-NOW, by broadcast alone. The Wi-Fi hardware senses the carrier and backs off."""

from time import sleep_ms

import espnow
import network

from swarmtrack_protocol.native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

EVERYONE = b"\xff\xff\xff\xff\xff\xff"
_RECEIVE_BYTES = const(1024)  # some 25 usual packets, which may all arrive during one filter step
_TICK_MS = const(10)  # a wait inside `irecv` ends only at a tick of the scheduler


class Radio:
    def __init__(self, config: "dict[str, Any]") -> None:
        self.config = config
        self.network = network.WLAN(network.STA_IF)  # type: Any
        self.espnow = espnow.ESPNow()  # type: Any
        self.rssi_dbm = self.heard_ms = 0
        self.restart()

    def restart(self) -> None:
        self.switch(False)
        self.switch(True)

    def switch(self, active: bool) -> None:
        wlan = self.network
        if active:
            wlan.active(True)
            wlan.disconnect()  # an access point would choose the channel
            wlan.config(channel=self.config["channel"])
            if not self.config["bluetooth"]:  # beside Bluetooth, some ESP-IDF releases abort on this
                wlan.config(pm=wlan.PM_NONE)
            self.espnow.config(rxbuf=_RECEIVE_BYTES)
            self.espnow.active(True)
            self.espnow.add_peer(EVERYONE)
        else:
            self.espnow.active(False)
            wlan.active(False)

    def send(self, packet: bytes) -> bool:
        # Waiting the millisecond for the outcome shows a stuck driver, and lets the radio go off right after.
        self.espnow.send(EVERYONE, packet, True)
        return True

    def busy(self) -> bool:
        return False

    def receive(self, delay_ms: int) -> "bytes | None":
        sender, packet = self.espnow.irecv(max(0, delay_ms - _TICK_MS))
        if sender:
            self.rssi_dbm, heard_ms = self.espnow.peers_table[sender]
            self.heard_ms = heard_ms & 0x3FFFFFFF
            return bytes(packet)
        if 0 < delay_ms <= _TICK_MS:
            sleep_ms(1)
        return None

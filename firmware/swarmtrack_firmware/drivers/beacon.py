"""Signal strength of Bluetooth beacons, known by a fixed address or as iBeacons.

Wi-Fi and Bluetooth share one radio, so the scan runs only within the window.
"""

from binascii import unhexlify

from swarmtrack_protocol.native import const

from .window import WindowDriver

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

    from . import Push

_IRQ_SCAN_RESULT = const(5)
_SCAN_US = const(30000)  # as both interval and window: without a pause
_IBEACON = b"\x1a\xff\x4c\x00\x02\x15"  # length, manufacturer's data, Apple, type, length


def ibeacon_name(advertisement: bytes) -> "bytes | None":
    """The UUID, major and minor."""
    at = advertisement.find(_IBEACON)
    return advertisement[at + 6 : at + 26] if 0 <= at <= len(advertisement) - 27 else None


class Device(WindowDriver):
    chatty = False

    def __init__(self, bus: "Any", config: "dict[str, Any]", push: "Push") -> None:
        super().__init__(bus, config, push)
        names = sorted(config["tags"])
        self.heard = [[config["tags"][name], 0, 0] for name in names]  # tag, packets, their dBm in sum
        self.by_name = {unhexlify(names[i]): self.heard[i] for i in range(len(names))}  # type: dict[Any, Any]
        bus.irq(self._on_event)

    def measure(self, first: bool) -> None:
        if first:
            for entry in self.heard:
                entry[1] = entry[2] = 0
            window_ms = self.config["closes_ms"] - self.config["opens_ms"]
            try:
                self.bus.gap_scan(window_ms, _SCAN_US, _SCAN_US)
            except OSError:
                self.bus.gap_scan(None)  # the last scan never ended; the next window starts afresh

    def finish(self) -> None:
        self.bus.gap_scan(None)
        for tag, packets, total_dbm in self.heard:
            if packets:
                self.push(tag, 16 * total_dbm // packets + 4096, 0)

    def close(self) -> None:
        self.bus.active(False)

    def _on_event(self, event: int, data: "Any") -> None:
        if event == _IRQ_SCAN_RESULT:
            _, address, _, dbm, advertisement = data
            entry = self.by_name.get(bytes(address)) or self.by_name.get(ibeacon_name(bytes(advertisement)))
            self.count_frame()
            if entry and dbm < 127:  # 127 stands for "not measured"
                entry[1] += 1
                entry[2] += dbm

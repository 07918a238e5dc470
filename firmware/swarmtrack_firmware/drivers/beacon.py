"""Signal strength of Bluetooth beacons, known by a fixed address or as iBeacons.

Wi-Fi and Bluetooth share one radio, so the scan runs only within the window.
"""

from binascii import hexlify

from swarmtrack_protocol.native import const

from .window import WindowDriver

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

    from . import Push

_IRQ_SCAN_RESULT = const(5)
_SCAN_US = const(30000)  # as both interval and window: without a pause
_NOT_MEASURED = const(127)  # as a strength in dBm
_IBEACON = b"\x1a\xff\x4c\x00\x02\x15"  # length, manufacturer's data, Apple, type, length


def ibeacon_name(advertisement: bytes) -> "bytes | None":
    """The UUID, major and minor."""
    at = advertisement.find(_IBEACON)
    return advertisement[at + 6 : at + 26] if 0 <= at <= len(advertisement) - 27 else None


class Device(WindowDriver):
    chatty = False

    def __init__(self, bus: "Any", config: "dict[str, Any]", push: "Push") -> None:
        super().__init__(bus, config, push)
        tag_of_name = config.pop("tags")  # the rest of `config` is kept; this is large, and needed only here
        names = sorted(tag_of_name)
        # Each of these four has an entry for each name, in that order.
        self.names = (" %s " % " ".join(names)).lower().encode()  # hexadecimal, between spaces
        self.tags = [tag_of_name[name] for name in names]
        self.packets = [0] * len(names)
        self.total_dbm = [0] * len(names)
        bus.irq(self._on_event)

    def measure(self, first: bool) -> None:
        if first:
            for index in range(len(self.tags)):
                self.packets[index] = self.total_dbm[index] = 0
            window_ms = self.config["closes_ms"] - self.config["opens_ms"]
            try:
                self.bus.gap_scan(window_ms, _SCAN_US, _SCAN_US)
            except OSError:
                self.bus.gap_scan(None)  # the last scan never ended; the next window starts afresh

    def finish(self) -> None:
        self.bus.gap_scan(None)
        for tag, packets, total_dbm in zip(self.tags, self.packets, self.total_dbm):
            if packets:
                self.push(tag, 16 * total_dbm // packets + 4096, 0)

    def close(self) -> None:
        self.bus.active(False)

    def _on_event(self, event: int, data: "Any") -> None:
        if event == _IRQ_SCAN_RESULT:
            _, address, _, dbm, advertisement = data
            self.count_frame()
            for name in (address, ibeacon_name(bytes(advertisement))):
                at = self.names.find(b" " + hexlify(name) + b" ") if name else -1
                if at >= 0 and dbm < _NOT_MEASURED:
                    index = self.names.count(b" ", 0, at)
                    self.packets[index] += 1
                    self.total_dbm[index] += dbm
                    return

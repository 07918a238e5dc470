"""Signal strength of Bluetooth beacons, known by a fixed address or as iBeacons.

Wi-Fi and Bluetooth share one radio, so the scan runs only within the window. A beacon that advertises about
once a period can stay outside that for minutes, so some scans are long, and take their whole period.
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
_SEEKING_PERIODS = const(3)  # between long scans while a tag is missed; trackers coast for longer
_SEEKING_SCANS = const(3)  # after which it is taken to have left
_IDLE_PERIODS = const(10)  # between long scans otherwise, for a tag that comes
_IBEACON = b"\x1a\xff\x4c\x00\x02\x15"  # length, manufacturer's data, Apple, type, length


def ibeacon_name(advertisement: bytes) -> "bytes | None":
    """The UUID, major and minor."""
    at = advertisement.find(_IBEACON)
    return advertisement[at + 6 : at + 26] if 0 <= at <= len(advertisement) - 27 else None


class Device(WindowDriver):
    chatty = False
    # Tags in the last scan, periods since a long one, and long ones still owed to a missed tag.
    _heard = _short_scans = _seeking_scans = 0

    def __init__(self, bus: "Any", config: "dict[str, Any]", push: "Push") -> None:
        super().__init__(bus, config, push)
        tag_of_name = config.pop("tags")  # the rest of `config` is kept; this is large, and needed only here
        names = sorted(tag_of_name)
        # Each of these four has an entry for each name, in that order.
        self.names = (" %s " % " ".join(names)).lower().encode()  # hexadecimal, between spaces
        self.tags = [tag_of_name[name] for name in names]
        self.packets = [0] * len(self.tags)
        self.total_dbm = [0] * len(self.tags)
        bus.irq(self._on_event)

    def measure(self, first: bool) -> None:
        if first:
            for index in range(len(self.tags)):
                self.packets[index] = self.total_dbm[index] = 0
            window_ms = self.config["closes_ms"] - (0 if self.is_long else self.config["opens_ms"])
            try:
                self.bus.gap_scan(window_ms, _SCAN_US, _SCAN_US)
            except OSError:
                self.bus.gap_scan(None)  # the last scan never ended; the next window starts afresh

    def finish(self) -> None:
        self.bus.gap_scan(None)
        for tag, packets, total_dbm in zip(self.tags, self.packets, self.total_dbm):
            if packets:
                self.push(tag, 16 * total_dbm // packets + 4096, 0)
        self._plan_scan(len(self.packets) - self.packets.count(0))

    def _plan_scan(self, heard: int) -> None:
        if self.is_long:
            self._short_scans = 0
            self._seeking_scans = max(0, self._seeking_scans - 1)
        else:
            self._short_scans = min(self._short_scans + 1, _IDLE_PERIODS)
        if heard < self._heard:
            self._seeking_scans = _SEEKING_SCANS
        self._heard = heard
        every_periods = _SEEKING_PERIODS if self._seeking_scans else _IDLE_PERIODS
        self.is_long = self.config["has_long_scans"] and self._short_scans + 1 >= every_periods

    def close(self) -> None:
        self.bus.active(False)

    def _on_event(self, event: int, data: "Any") -> None:
        if event == _IRQ_SCAN_RESULT:
            address_type, address, _, dbm, advertisement = data
            self.count_frame()
            if dbm < _NOT_MEASURED:
                self.hear(address_type, bytes(address), ibeacon_name(bytes(advertisement)), dbm)

    def hear(self, address_type: int, address: bytes, ibeacon: "bytes | None", dbm: int) -> "bytes | None":
        """Gives the name by which it is a tag, if it is one."""
        for name in (address, ibeacon):
            at = self.names.find(b" " + hexlify(name) + b" ") if name else -1
            if at >= 0:
                self.count_packet(self.names.count(b" ", 0, at), dbm)
                return name
        return None

    def count_packet(self, index: int, dbm: int) -> None:
        self.packets[index] += 1
        self.total_dbm[index] += dbm

"""All that a board holds of updates while none is about. It loads `update.agent` when one may be.

A mark sums up where a board stands. It ends the board's beacons and starts its adverts, so one that differs
shows that either side has news. A board that has never met an update has none.
"""

from swarmtrack_protocol.kinds import FIRST_UPDATE_KIND, LAST_UPDATE_NEWS, UPDATE_MARK_BYTES
from swarmtrack_protocol.link import header
from swarmtrack_protocol.native import const

from ..settings import load

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .beacons import Beacons


class Updates:
    def __init__(
        self, role: "Any", beacons: "Beacons | None", report: "Callable[[bytes], None] | None"
    ) -> None:
        """`report` takes a standing to the gateway. A tag has neither that nor beacons."""
        self.role = role
        self.beacons = beacons
        self.report = report
        self.to_gateway = None  # type: Callable[[bytes], None] | None  # the sink's way for a packet
        self.agent = None  # type: Any
        self.mark = b""
        self.has_strays = False
        role.link.on_other = self.on_packet

    def start(self) -> None:
        stored = self.role.board.load("update")
        if stored:
            self.set_mark(stored[:UPDATE_MARK_BYTES], False)
            if stored[UPDATE_MARK_BYTES]:
                self._load().stir()

    def set_mark(self, mark: bytes, has_strays: bool) -> None:
        self.mark = mark
        self.has_strays = has_strays
        if self.beacons:
            self.beacons.mark = mark

    def announce(self) -> None:
        """Only a beacon reaches neighbours that sleep."""
        if self.beacons:
            self.beacons.send_soon()

    def on_mark(self, mark: bytes) -> None:
        """A current beacon's."""
        if mark != self.mark:
            if not self.agent:
                self.announce()
            self._load().stir()

    def on_packet(self, packet: bytes) -> None:
        """An update's packet, or noise, or a beacon or challenge that the link cannot open."""
        if header.addressee(packet) >= 0:
            if self.has_strays and not self.agent:
                self._load().advertise()
        elif self.agent:
            self.role.clock.update()
            self.agent.on_packet(packet)
        elif packet and FIRST_UPDATE_KIND <= packet[0] <= LAST_UPDATE_NEWS:
            self.role.clock.update()
            if packet[:UPDATE_MARK_BYTES] != self.mark and not self._load().on_packet(packet):
                self.agent.close()

    def on_timer(self) -> None:
        if self.agent:
            self.agent.schedule.on_timer()
        else:
            self._load().on_reminder()

    def _load(self) -> "Any":
        if not self.agent:
            self.agent = load("swarmtrack_firmware.update.agent", "Agent")(self)
        return self.agent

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
            self.mark = stored[:UPDATE_MARK_BYTES]
            if self.beacons:
                self.beacons.mark = self.mark
            if stored[UPDATE_MARK_BYTES]:
                self._load().stir()

    def on_mark(self, mark: bytes) -> None:
        """A current beacon's."""
        if mark != self.mark:
            self._load().on_other_mark()

    def on_packet(self, packet: bytes) -> None:
        """An update's packet, or noise, or a beacon or challenge that the link cannot open."""
        is_news = packet and FIRST_UPDATE_KIND <= packet[0] <= LAST_UPDATE_NEWS
        if self.agent:
            self.agent.on_packet(packet)
        elif is_news and packet[:UPDATE_MARK_BYTES] != self.mark:
            if not self._load().on_packet(packet):
                self.agent.close()
        elif self.has_strays and header.addressee(packet) >= 0:
            self._load().herald.advertise()

    def on_timer(self) -> None:
        if self.agent:
            self.agent.schedule.on_timer()
        else:
            self._load().on_reminder()

    def _load(self) -> "Any":
        if not self.agent:
            port = self.role.board.update_port()
            self.agent = load("swarmtrack_firmware.update.agent", "Agent")(self, port)
        return self.agent

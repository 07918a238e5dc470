"""What the host must know of a scheme."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..site.layout import Layout
from ..site.model import Site
from ..tracking.rows import Tracker
from ..wire.format import WireFormat

_STREAMING_FIRMWARE = (
    "swarmtrack_firmware.schemes.central.stream",
    "swarmtrack_firmware.schemes.rooms.probing",
)

NewTracker = Callable[[Site, Layout, WireFormat], Tracker]


class Message(NamedTuple):
    """One of a scheme's own messages, as it was before it was sealed."""

    kind: int
    payload: bytes
    sender: int
    to: int
    sensor: Any  # the sender's, as the firmware models it


@dataclass(frozen=True)
class SchemeSpec:
    name: str
    firmware: str  # the module whose `create(node)` runs on every node
    sensors: frozenset[str]  # the sensor kinds that it can use
    kinds: tuple[str, ...]  # names of its own message kinds, from FIRST_SCHEME_KIND on
    tuning: Callable[[Site, Layout, WireFormat], dict[str, int]]  # `Settings.tuning`
    tracker: NewTracker
    # For `explain`: one of its own messages in words. Unset, it shows in hex.
    describe: Callable[[Message, Site, WireFormat], str] | None = None
    follows_one_target: bool = False
    knows_rooms: bool = False  # its tracker names rooms, and allows for heights in signal strength
    # For `check`, which credits only the readings that will be used.
    most_readings: Callable[[Site], int] | None = None  # in one estimate; unset, all that there are
    uses_bearings: bool = True
    # In battery mode. Unless it keeps to the firmware's `net.turns`, a node that senses a target listens for
    # this share of `Settings.talk_ms`; unset, for the whole period. After joining, all listen for
    # `forming_paces`.
    takes_turns: bool = False
    talk_share: float | None = None
    forming_paces: int = 0
    fuses_anonymous: bool = False  # whether anonymous readings help to place a tag

    @property
    def streams(self) -> bool:
        """Whether its nodes only pass their readings on."""
        return self.firmware in _STREAMING_FIRMWARE

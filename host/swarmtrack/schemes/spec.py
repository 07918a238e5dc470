"""What the host must know of a scheme."""

from collections.abc import Callable
from dataclasses import dataclass

from ..gateway.tracker import Tracker
from ..site.layout import Layout
from ..site.model import Site
from ..wire import WireFormat


@dataclass(frozen=True)
class SchemeSpec:
    name: str
    firmware: str  # the module whose `create(node)` runs on every node
    sensors: frozenset[str]  # the sensor kinds that it can use
    kinds: tuple[str, ...]  # names of its own message kinds, from FIRST_SCHEME_KIND on
    tuning: Callable[[Site, Layout, WireFormat], dict[str, int]]  # `Settings.tuning`
    tracker: Callable[[Site, Layout, WireFormat], Tracker]
    # For `explain`: one of its own messages in words, given kind and payload. Unset, it shows in hex.
    describe: Callable[[int, bytes, Site, WireFormat], str] | None = None
    follows_one_target: bool = False

    @property
    def streams(self) -> bool:
        """Whether its nodes only pass their readings on."""
        return self.firmware == "swarmtrack_firmware.schemes.stream"

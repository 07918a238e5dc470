"""What a tracking scheme implements. It is called only while its node knows the network time."""

from swarmtrack_protocol.native import const

from .timers import FIRST_SCHEME_TIMER as FIRST_SCHEME_TIMER

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from .roles.node import Node


class Scheme:
    """It may have a `role`, such as "leader" while it leads a track. Only the emulator reads it."""

    listens = True  # to other nodes' schemes; in battery mode, its node then wakes for their turns

    def __init__(self, node: "Node") -> None:
        self.node = node

    def on_joined(self) -> None:
        """The node has learnt the time and a route: after booting, or again after losing them."""

    def on_reading(self, tag: int, level: int, bearing: int) -> None:
        """A reading taken now, in the site's frame. Tag 0 is an anonymous target."""

    def on_timer(self, timer: int) -> None:
        """One of the scheme's own timers has run out."""

    def on_message(self, kind: int, sender: int, to: int, payload: bytes) -> None:
        """A fresh, authentic message of one of the scheme's kinds, to this node or to everyone."""

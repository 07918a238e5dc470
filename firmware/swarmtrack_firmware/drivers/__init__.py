"""Sensor drivers. Each module offers a `Device`, which is handed its hardware by a module of `buses`.

A driver pushes (tag, level, bearing) from inside `poll` alone, with the bearing counted from where the part
faces. The host works out every constant in `config`.
"""

from swarmtrack_protocol.native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Push = Callable[[int, int, int], None]


class Driver:
    poll_ms = 20
    chatty = True  # a working part gives frames with no target near
    node = None  # type: Any  # set once it is built, for a driver that has reports of its own

    def __init__(self, bus: "Any", config: "dict[str, Any]", push: "Push") -> None:
        self.bus = bus
        self.config = config
        self.push = push
        self.frames = 0  # sound ones, counted up to 65535 for the self-test

    def poll(self, now_ms: int) -> None:
        """Push what has arrived, without waiting. Periods start at the multiples of the period."""

    def close(self) -> None:
        self.bus.deinit()

    def count_frame(self) -> None:
        self.frames = min(self.frames + 1, 65535)

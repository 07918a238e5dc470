"""Times a board for its self-test. The running node never imports this."""

import gc
from time import sleep_ms, ticks_diff, ticks_us

from swarmtrack_protocol.kinds import BEACON, EVERYONE
from swarmtrack_protocol.link import header
from swarmtrack_protocol.native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_TRIES = const(21)  # their median leaves out a collection, or a turn of the radio's task
_WAKES = const(5)
_OFF_MS = const(52)  # no multiple of a tick, so that the wakes begin at different moments of one
_BODY_BYTES = const(20)  # with its header, a short packet
_MARKS = const(30)
_MARK_GAP_MS = const(7)  # no multiple of the 10 ms at which the host reads, so that it reads some at once


class Yardstick:
    """A mix of calls, attributes and small integers, by which an interpreter's speed is known."""

    def __init__(self) -> None:
        self.values = list(range(16))

    def mix(self, index: int) -> int:
        return self.values[index & 15] * 3 + min(index, 9) >> 1

    def run(self) -> None:
        for index in range(200):
            self.values[index & 15] = self.mix(index) & 255


def measure(board: "Any") -> "dict[str, int]":
    """Leaves the radio off."""
    # A node that has not joined opens only beacons. This one's tag is wrong, so it is then ignored.
    beacon = header.build(BEACON, 0, 0, 0, EVERYONE, 0, 0) + bytes(_BODY_BYTES)
    return {
        "beacon_us": _median_us(board.node.on_packet, beacon),
        "yardstick_us": _median_us(Yardstick().run),
        "wake_us": _longest_wake_us(board.radio),
    }


def mark_sleep(duration_ms: int) -> None:
    """Print the clock before and after a light sleep, for the host to hold against its own."""
    import machine

    start = ticks_us()
    _mark("before", start)
    machine.lightsleep(duration_ms)
    _mark("after", start)


def _mark(side: str, start: "Any") -> None:
    for _ in range(_MARKS):
        print(side, ticks_diff(ticks_us(), start))
        sleep_ms(_MARK_GAP_MS)


def _elapsed_us(work: "Callable[..., object]", *arguments: object) -> int:
    start = ticks_us()
    work(*arguments)
    return ticks_diff(ticks_us(), start)


def _median_us(work: "Callable[..., object]", *arguments: object) -> int:
    gc.collect()
    return sorted(_elapsed_us(work, *arguments) for _ in range(_TRIES))[_TRIES // 2]


def _longest_wake_us(radio: "Any") -> int:
    longest_us = 0
    radio.switch(False)
    for _ in range(_WAKES):
        sleep_ms(_OFF_MS)
        longest_us = max(longest_us, _elapsed_us(radio.switch, True))
        radio.switch(False)
    return longest_us

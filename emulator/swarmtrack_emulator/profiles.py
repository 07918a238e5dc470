"""What the medium and the boards need to know of a radio. `swarmtrack.radios` describes each."""

from collections.abc import Hashable
from typing import Protocol


class Profile(Protocol):
    follows_reach: bool  # a packet goes only as far as its sender asks; otherwise over the whole range
    backoff_s: float  # a sender waits up to this long, at random, before each look at the channel
    detection_s: float  # a packet must have been on air this long to be sensed
    queue_packets: int  # a packet that finds so many waiting is dropped
    drops_late: bool  # a packet that cannot go out soon is dropped, since it would carry a stale time
    send_w: float  # the board's draw while it sends; it never draws more
    listen_w: float  # its draw while the radio is on; 0 where only packets cost energy
    sleep_w: float  # its draw while the radio is off

    def airtime_s(self, size_bytes: int) -> float:
        """How long a packet takes the channel."""

    def send_j(self, size_bytes: int, reach_m: float) -> float:
        """What a packet costs its sender, on top of the draw for being on; no less than `receive_j`."""

    def receive_j(self, size_bytes: int) -> float:
        """What a packet costs each listener, on top of the draw for being on."""

    def blocking_s(self, size_bytes: int) -> float:
        """How long sending a packet holds the processor."""

    def computing_w(self, is_listening: bool) -> float:
        """What computing draws, on top of `listen_w` or `sleep_w`."""

    def duty_prices(self) -> dict[str, int] | None:
        """What each board's `DutyLimiter` is made with; None for a radio that has none."""


class Receiver(Hashable, Protocol):
    """Where packets wait for the firmware."""

    @property
    def tick_ms(self) -> int:
        """An idle board looks for a packet this often."""

    @property
    def room(self) -> int:
        """In the unit of `room_for`."""

    @property
    def overwrites(self) -> bool:
        """When it is full, a packet takes the oldest one's place; otherwise the new one is lost."""

    @property
    def stamps_arrival(self) -> bool:
        """The port learns when a packet arrived; otherwise it takes the time of reading it."""

    def room_for(self, size_bytes: int) -> int:
        """What a packet takes of the room."""

"""What every radio's description holds. docs/emulator.md gives the source of each figure."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .processors import COMPUTING_A, IDLE_A, PROCESSORS

if TYPE_CHECKING:
    from .table import Radio, RadioHardware

Floats = NDArray[np.float64]

ESP32_BOARDS = ("esp32", "esp32s3", "esp32c3")
SUPPLY_V = 3.3
# A link at the edge of the range costs this many hops more than a short one, for its repeats.
EDGE_PENALTY_HOPS = 2
EDGE_PENALTY_EXPONENT = 4  # steep, so that links within half of the range pay almost none of it


class Library(NamedTuple):
    """What a radio's firmware module imports and MicroPython's image lacks."""

    module: str
    name: str  # a board that can import this from the module has the library
    mip_packages: tuple[str, ...]


class BoardRadio(NamedTuple):
    """A radio as one board gets it."""

    module: str  # in `swarmtrack_firmware.ports`, with a class `Radio`
    settings: dict[str, Any]  # what that class is made with
    pins: Sequence[int] = ()  # those that it takes
    library: Library | None = None
    waking_pin: int | None = None  # by which it ends the board's light sleep


class Receiver(NamedTuple):
    """Where packets wait for the firmware; see `swarmtrack_emulator.profiles.Receiver`."""

    tick_ms: int
    room: int  # in packets; or in bytes, if `frame_bytes` is given
    frame_bytes: int | None = None  # what a packet takes beside its own bytes
    overwrites: bool = False
    stamps_arrival: bool = True

    def room_for(self, size_bytes: int) -> int:
        return 1 if self.frame_bytes is None else self.frame_bytes + size_bytes


class RadioProfile(ABC):
    """The defaults are those of a real radio beside an ESP32.

    It sends at full power, and draws the same current whether or not a packet arrives.
    `swarmtrack_emulator.profiles.Profile` gives the contract of each member that the emulator uses.
    """

    name: ClassVar[str]  # as `radio.profile` gives it
    boards: ClassVar[tuple[str, ...]] = ESP32_BOARDS  # the kinds that can carry it
    is_ideal: ClassVar[bool] = False  # only packets cost energy: all else is free, and takes no time

    backoff_s: float
    detection_s: float
    send_w: float
    listen_w: float
    wake_s: float  # from switching it on until it hears and sends, at `listen_w`
    receiver = Receiver(tick_ms=5, room=1, overwrites=True)  # a modem that the port polls
    sleeps_listening = False  # the processor also sleeps while the radio is on
    follows_reach = False
    queue_packets = 8  # as in the boards' `Port`
    drops_late = True
    duty_cycle = 1.0  # the share of any hour that a board may send for

    def __init__(self, radio: "Radio", hardware: "RadioHardware") -> None:
        self.radio = radio
        self.hardware = hardware
        may_sleep = radio.battery_mode and hardware.light_sleep and not self.is_ideal
        sleep_a = PROCESSORS[hardware.board].light_sleep_a if may_sleep else None
        self.sleeps = sleep_a is not None  # the processor, while the radio is off
        self.sleep_w = SUPPLY_V * (sleep_a or IDLE_A)

    @abstractmethod
    def airtime_s(self, size_bytes: int) -> float: ...

    def send_j(self, size_bytes: int, reach_m: float) -> float:
        return (self.send_w - self.listen_w) * self.airtime_s(size_bytes)

    def receive_j(self, size_bytes: int) -> float:
        return 0.0

    def blocking_s(self, size_bytes: int) -> float:
        return 0.0

    def computing_w(self, is_listening: bool) -> float:
        was_awake = is_listening and not self.sleeps_listening
        return SUPPLY_V * COMPUTING_A - (SUPPLY_V * IDLE_A if was_awake else self.sleep_w)

    def duty_prices(self) -> dict[str, int] | None:
        return None

    def link_costs(self, reach_m: Floats, range_m: float, hearers: Floats) -> Floats:
        """In proportion, what routing charges for a hop of each reach, which so many nodes hear.

        At one power, only the frailty of long links counts against them.
        """
        return 1 + EDGE_PENALTY_HOPS * (reach_m / range_m) ** EDGE_PENALTY_EXPONENT

    def on_board(self, board: str, uses_bluetooth: bool = False) -> BoardRadio:
        """For one of `boards`. Refuses settings that it cannot keep to."""
        raise NotImplementedError

    def check_before_flashing(self) -> None:  # noqa: B027
        """Refuse a guess that will do for a build, but not for going on air."""

    def describe(self) -> str:
        """Where on air its boards are, for `build` and `flash` to say."""
        return self.name

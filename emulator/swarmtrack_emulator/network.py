"""A site's boards on one medium: their clocks, their power, their sensors' readings and the sink's port."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random

import numpy as np

from swarmtrack_firmware.net.tag_keys import TagKeys

from .board import TICKS_PERIOD_MS, Firmware, VirtualBoard
from .cipher import Cipher
from .loop import Loop
from .medium import Medium
from .nearby import Floats
from .profiles import Profile
from .sleeping_board import Sleeping, SleepingBoard
from .timed_board import TimedBoard, Timing

BOOT_SPREAD_S = 0.5  # boards that get power together start within this time
SERIAL_DELAY_S = 0.002  # from the sink's write to the host's answer

BoardReading = tuple[float, int, int, int, int]  # time, board index, and what `on_reading` takes


@dataclass(frozen=True)
class Plan:
    """The first node is the sink, which has mains power and whose clock defines time."""

    ids: Sequence[int]
    xy_m: Floats
    profile: Profile
    range_m: float
    unit_m: float = 1.0  # of the reach that firmware asks for
    battery_j: float | Floats = float("inf")  # of all nodes, or of each
    drift_ppm: float = 40.0
    start_s: float = 0.0
    patience_s: float = float("inf")  # of a radio that drops late packets
    wrap_within_s: float = TICKS_PERIOD_MS / 1000  # each board's ticks wrap within this time of its booting
    timing: Timing | None = None  # without it, boards take no time
    sleeping: Sleeping | None = None  # without it, processors stay awake
    tag_batteries_j: Mapping[int, float] = field(default_factory=dict)  # by id; see `Medium.move`


class Network:
    def __init__(self, plan: Plan, create_firmware: Callable[[VirtualBoard], Firmware], seed: int) -> None:
        self.plan = plan
        self.create_firmware = create_firmware
        self.loop = Loop(plan.start_s, plan.timing.meter if plan.timing else None)
        self.cipher = Cipher()
        self.medium = Medium(
            self.loop, plan.profile, plan.xy_m, plan.range_m, plan.unit_m, Random(f"{seed} radio")
        )
        if plan.profile.drops_late:
            self.medium.patience_s = plan.patience_s
        self.boards = self.medium.boards
        self.serial_connected = True
        self._readings: Iterator[BoardReading] = iter(())
        self._clocks = Random(f"{seed} clocks")
        tag_keys = TagKeys(self.cipher.encrypt_block)
        ciphers = {tag: self.cipher.under(tag_keys.derive(tag, 0)) for tag in plan.tag_batteries_j}
        batteries_j = [*np.full(len(plan.ids), plan.battery_j).tolist(), *plan.tag_batteries_j.values()]
        for index, board_id in enumerate([*plan.ids, *plan.tag_batteries_j]):
            parts = (self.medium, index, board_id, ciphers.get(board_id, self.cipher), seed)
            if plan.timing and plan.sleeping and index:
                board: VirtualBoard = SleepingBoard(*parts, plan.timing, plan.sleeping, create_firmware)
            else:
                board = TimedBoard(*parts, plan.timing) if plan.timing else VirtualBoard(*parts)
            (self.medium.carry if board_id in plan.tag_batteries_j else self.boards.append)(board)
            if index:
                board.battery_j = batteries_j[index]
                board.rate_ms *= 1 + self._clocks.uniform(-plan.drift_ppm, plan.drift_ppm) * 1e-6
            self._boot_soon(board)
        self.nodes = self.boards[1 : len(plan.ids)]
        self.tags = self.boards[len(plan.ids) :]
        self._outages = [0] * len(self.boards)  # how many causes keep each board off

    def cut_power(self, board: VirtualBoard) -> None:
        """Outages may overlap; the board boots when the last has been ended by `restore_power`."""
        self._outages[board.index] += 1
        board.power_off()

    def restore_power(self, board: VirtualBoard) -> None:
        self._outages[board.index] -= 1
        self._boot_soon(board)

    def _boot_soon(self, board: VirtualBoard) -> None:
        delay_s = self._clocks.random() * BOOT_SPREAD_S if board.index else 0.0
        self.loop.call_at(self.loop.now_s + delay_s, self._boot, board)

    def _boot(self, board: VirtualBoard) -> None:
        if self._outages[board.index] or board.node is not None or board.empty_at_s is not None:
            return
        ticks_ms = TICKS_PERIOD_MS - self._clocks.random() * 1000 * self.plan.wrap_within_s
        board.offset_ms = ticks_ms - self.loop.now_s * board.rate_ms
        if not board.index:  # its ticks fall on whole milliseconds, clear of rounding
            board.offset_ms = round(board.offset_ms) + 1e-4
        board.power_on(self.create_firmware(board))

    def connect_host(self, exchange: Callable[[bytes], bytes]) -> None:
        """`exchange` gets what the sink writes to its port, and returns the host's answer, if any."""

        def write(data: bytes) -> None:
            if self.serial_connected and (answer := exchange(bytes(data))):
                self.write_to_sink(answer)

        self.boards[0].write_serial = write

    def write_to_sink(self, data: bytes) -> None:
        self.loop.call_at(self.loop.now_s + SERIAL_DELAY_S, self._serial_arrives, data)

    def _serial_arrives(self, data: bytes) -> None:
        if self.serial_connected:
            self.boards[0].take_serial(data)

    def push_readings(self, readings: Iterator[BoardReading]) -> None:
        """Hand each reading to its node at its time. They come in order, and replace any still due."""
        self._readings = readings
        if (first := next(readings, None)) is not None:
            self.loop.call_at(first[0], self._read, (first, readings))

    def _read(self, pending: tuple[BoardReading, Iterator[BoardReading]]) -> None:
        (time_s, index, tag, level, bearing), readings = pending
        boards = self.boards
        while readings is self._readings:
            boards[index].take_reading(tag, level, bearing)
            following = next(readings, None)
            if following is None:
                return
            if following[0] > time_s:
                self.loop.call_at(following[0], self._read, (following, readings))
                return
            _, index, tag, level, bearing = following

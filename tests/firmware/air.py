"""Runs built boards as MicroPython processes on fake hardware, in step, and carries their packets."""

import heapq
import itertools
import json
import os
import struct
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from swarmtrack.boards.compiler import Interpreter
from tests.toolchain import command, environment

FAKES = Path(__file__).with_name("fakes")
SYNC, SYNC_OR_PACKET, SEND, SEND_WHEN_CLEAR, RESTART = range(5)  # as in fakes/world.py
DEEPSLEEP_RESET = 4


@dataclass(frozen=True)
class Machine:
    """Stands in for a kind of board: an interpreter of this computer, and fakes of the board's modules."""

    board: str
    program: str
    interpreter: Interpreter

    @property
    def path(self) -> list[Path]:
        return [FAKES / self.board, FAKES]

    def start(self, folder: Path, *arguments, faults=None, env=None, **options) -> subprocess.Popen:
        variables = (
            environment([folder, *self.path]) | {"FAKE_FAULTS": json.dumps(faults or {})} | (env or {})
        )
        return subprocess.Popen([*command(self.program), *arguments], cwd=folder, env=variables, **options)


_NATIVE = "x64" if os.uname().machine == "x86_64" else None
ESP32 = Machine("esp32", "micropython", Interpreter(architecture=_NATIVE))
PYCOM = Machine("pycom", "micropython-old", Interpreter(release="v1.12", flags=("-mcache-lookup-bc",)))


@dataclass
class _Board:
    folder: Path
    process: subprocess.Popen
    requests: object
    answers: object
    booted_us: int
    faults: dict
    action: int = SYNC
    at_us: int = 0
    airtime_us: int = 0
    packet: bytes = b""
    arrivals: list[bytes] = field(default_factory=list)


@dataclass
class Transmission:
    sender: int
    start_us: int
    end_us: int
    packet: bytes
    collided: bool = False


class Air:
    """All boards hear each other, and two packets that overlap are both lost."""

    def __init__(self, machine: Machine, signal_dbm: Callable[[int, int, float], int], least_airtime_us: int):
        self.machine = machine
        self.transmissions: list[Transmission] = []
        self.now_us = 0
        self.deep_sleeps = 0
        self._signal_dbm = signal_dbm
        self._least_airtime_us = least_airtime_us
        self._boards: dict[int, _Board] = {}
        self._on_air: list[tuple[int, int, Transmission]] = []
        self._order = itertools.count()

    def power_on(self, node: int, folder: Path, faults=None, serial: int | None = None) -> None:
        (board_reads, answers), (requests, board_writes) = os.pipe(), os.pipe()
        with (folder / "console.log").open("ab") as log:
            process = self.machine.start(
                folder,
                "main.py",
                faults=faults,
                env={
                    "FAKE_AIR": f"{board_reads} {board_writes}",
                    "FAKE_SEED": str(7919 * node + self.now_us),
                },
                pass_fds=(board_reads, board_writes),
                stdin=subprocess.DEVNULL if serial is None else serial,
                stdout=log if serial is None else serial,
                stderr=log,
            )
        os.close(board_reads)
        os.close(board_writes)
        self._boards[node] = _Board(
            folder, process, os.fdopen(requests, "rb"), os.fdopen(answers, "wb", 0), self.now_us, faults or {}
        )
        self._take_request(node)

    def power_off(self, node: int) -> None:
        board = self._boards.pop(node)
        board.process.kill()
        board.process.wait()
        board.requests.close()
        board.answers.close()

    def close(self) -> None:
        for node in list(self._boards):
            self.power_off(node)

    def run(self, seconds: float) -> None:
        end_us = self.now_us + round(1e6 * seconds)
        while True:
            node = min(self._boards, key=lambda node: self._boards[node].at_us)
            at_us = self._boards[node].at_us
            if self._on_air and self._on_air[0][0] <= min(at_us, end_us):
                self._deliver(heapq.heappop(self._on_air)[2])
            elif at_us < end_us:
                self.now_us = max(self.now_us, at_us)
                if self._boards[node].action == RESTART:
                    self._wake(node)
                else:
                    self._answer(node)
                    self._take_request(node)
            else:
                self.now_us = end_us
                return

    def _wake(self, node: int) -> None:
        """From deep sleep: a new process, which has only the memory of the real-time clock."""
        board = self._boards[node]
        self.power_off(node)
        self.deep_sleeps += 1
        self.power_on(
            node, board.folder, board.faults | {"reset_cause": DEEPSLEEP_RESET, "rtc": board.packet.hex()}
        )

    def _deliver(self, sent: Transmission) -> None:
        for node, board in self._boards.items():
            if node != sent.sender and not sent.collided:
                dbm = self._signal_dbm(sent.sender, node, sent.end_us / 1e6)
                times = (sent.start_us - board.booted_us, sent.end_us - board.booted_us)
                head = struct.pack("<qqHhB", *times, sent.sender, dbm, len(sent.packet))
                board.arrivals.append(head + sent.packet)
                if board.action == SYNC_OR_PACKET:
                    board.at_us = min(board.at_us, sent.end_us)

    def _answer(self, node: int) -> None:
        board = self._boards[node]
        now_us = board.at_us
        clear_at_us = max([now_us, *(end_us for end_us, _, _ in self._on_air)])
        if board.action >= SEND:
            start_us = clear_at_us if board.action == SEND_WHEN_CLEAR else now_us
            sent = Transmission(node, start_us, start_us + board.airtime_us, board.packet)
            for _, _, other in self._on_air:
                if other.end_us > sent.start_us and other.start_us < sent.end_us:
                    other.collided = sent.collided = True
            heapq.heappush(self._on_air, (sent.end_us, next(self._order), sent))
            self.transmissions.append(sent)
            clear_at_us = sent.end_us
        # Until the horizon no packet can reach this board, so it need not ask for the time.
        others = [
            other.at_us + self._least_airtime_us for other in self._boards.values() if other is not board
        ]
        horizon_us = min([now_us + 1_000_000, *others, *(end_us for end_us, _, _ in self._on_air[:1])])
        times = [time_us - board.booted_us for time_us in (now_us, horizon_us, clear_at_us)]
        board.answers.write(struct.pack("<qqqB", *times, len(board.arrivals)) + b"".join(board.arrivals))
        board.arrivals.clear()

    def _take_request(self, node: int) -> None:
        board = self._boards[node]
        request = board.requests.read(18)
        if not request:
            paths = [board.folder / name for name in ("console.log", "crash.txt")]
            said = [path.read_text(errors="replace") for path in paths if path.exists()]
            raise AssertionError(f"node {node} stopped at {self.now_us / 1e6} s:\n{''.join(said)}")
        board.action, at_us, board.airtime_us, size = struct.unpack("<BqqB", request)
        board.at_us = at_us + board.booted_us
        board.packet = board.requests.read(size)

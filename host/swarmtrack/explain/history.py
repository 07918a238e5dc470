"""A run's packets, readings and role changes. Runs repeat, so they are found by running it again."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from swarmtrack_emulator.board import VirtualBoard
from swarmtrack_emulator.cipher import TAG_BYTES
from swarmtrack_firmware.roles.node import Node

from ..errors import InputError
from ..run.emulation import Emulation, Role, plain_node
from ..run.network_faults import role_of
from ..site import load_site

IN_FLIGHT_S = 10.0  # longer than any packet's airtime


@dataclass
class Packet:
    time_s: float
    node: int  # the sender's id
    data: bytes
    payload: bytes  # before it was sealed
    reach_m: float
    heard_by: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Note:
    time_s: float
    node: int
    text: str


class History:
    """The entries of a span of time, in order."""

    def __init__(self, folder: Path, from_s: float, until_s: float) -> None:
        for name in ("scenario.toml", "serial.bin"):
            if not (folder / name).is_file():
                raise InputError(f"{folder} has no {name}; name a folder that `swarmtrack emulate` wrote")
        self.entries: list[Packet | Note] = []
        self.span_s = (from_s, until_s)
        self._sealed: dict[bytes, bytes] = {}  # payloads by the packet's tag, until it is sent
        self._on_air: dict[bytes, Packet] = {}
        self._roles: dict[int, str] = {}
        self.emulation = emulation = Emulation(load_site(folder / "scenario.toml"), make_node=self._watch)
        emulation.network.medium.observers.append(self._sent)
        if not (folder / "serial.bin").read_bytes().startswith(emulation.advance(until_s + IN_FLIGHT_S)):
            raise InputError(
                f"{folder} does not repeat: it was edited, steered live, or made by another version; "
                f"emulate {folder / 'scenario.toml'} afresh"
            )
        for time_s, node_id in emulation.faults.crashed:
            self._add(Note(time_s, node_id, "loses power"))
        for board in emulation.network.boards:
            if board.empty_at_s is not None:
                self._add(Note(board.empty_at_s, board.id, "battery is empty"))
        self.entries.sort(key=lambda entry: entry.time_s)

    def _add(self, entry: Packet | Note) -> None:
        if self.span_s[0] <= entry.time_s <= self.span_s[1]:
            self.entries.append(entry)

    def _watch(self, board: VirtualBoard, values: dict[str, Any], node_class: Role) -> Any:
        loop = board.loop
        node: Any = plain_node(board, values, node_class)
        on_packet, on_joined, plain_seal = node.on_packet, node.on_joined, node.link.seal

        def seal(stamp: bytes, clear: bytes, payload: bytes) -> bytes:
            sealed: bytes = plain_seal(stamp, clear, payload)
            self._sealed[sealed[-TAG_BYTES:]] = bytes(payload)
            return sealed

        def hear(data: bytes) -> None:
            if data in self._on_air:
                self._on_air[data].heard_by.append(board.id)
            on_packet(data)

        def join() -> None:
            self._add(Note(loop.now_s, board.id, "joins the network"))
            on_joined()

        def noting_role(handler: Callable[..., None]) -> Callable[..., None]:
            def handle(*arguments: Any) -> None:
                handler(*arguments)
                before, self._roles[board.id] = self._roles[board.id], role_of(board)
                if self._roles[board.id] != before:
                    change = f"{before or 'none'} -> {self._roles[board.id] or 'none'}"
                    self._add(Note(loop.now_s, board.id, f"role {change}"))

            return handle

        node.link.seal, node.on_joined = seal, join
        node.on_packet, node.on_timer = noting_role(hear), noting_role(node.on_timer)
        if isinstance(node, Node):
            node.on_reading = noting_role(node.on_reading)  # type: ignore[method-assign]
        self._roles[board.id] = ""
        self._add(Note(loop.now_s, board.id, "boots"))
        return node

    def _sent(self, time_s: float, sender: VirtualBoard, data: bytes, reach_m: float, _: int) -> None:
        packet = Packet(time_s, sender.id, data, self._sealed.pop(data[-TAG_BYTES:], b""), reach_m)
        if self.span_s[0] <= time_s <= self.span_s[1]:
            self._on_air[data] = packet
            self._add(packet)

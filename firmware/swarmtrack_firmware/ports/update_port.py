"""`UpdatePort` on a real board, whose file system is littlefs, or FAT on some Pycom boards."""

import gc
import os

import machine

from swarmtrack_protocol.native import const

from ..settings import load
from ..timers import FIRST_SCHEME_TIMER, LAST_SCHEME_TIMER
from .thrift import drop_spent

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

_NEEDED_BYTES = const(36 * 1024)  # of heap: the agent's 20 KiB, and room for it and the scheme to work in
_FOLDER = const(0x4000)  # an entry's type
_SIZE = const(6)  # its place in a status
_ENDINGS = ("mpy", "json", "key")


def _names(folder: str) -> "list[str]":
    """Of the files that may be a version's, and of the folders, which end in a slash.

    FAT links a new cluster into a folder before it blanks it, so after a power cut a folder may end in
    rubbish. To remove such an entry would free the clusters of other files.
    """
    names = []
    try:
        for entry in os.ilistdir(folder[:-1]) if folder else os.ilistdir():
            name = entry[0]
            if "." not in name or (entry[1] != _FOLDER and name.rsplit(".", 1)[1] in _ENDINGS):
                names.append(name + "/" if entry[1] == _FOLDER else name)
    except (OSError, ValueError):
        pass  # there is no such folder, or the rubbish is not even text
    return names


def _remove_if_empty(folder: str) -> None:
    try:
        os.rmdir(folder)
    except OSError:
        pass


class UpdatePort:
    def __init__(self, board: "Any") -> None:
        self.board = board
        self._own_radio = board.radio.config
        gc.collect()
        self._has_shed = hasattr(board.node, "scheme") and gc.mem_free() < _NEEDED_BYTES
        if self._has_shed:
            self._shed_scheme()

    def _shed_scheme(self) -> None:
        """The node goes on relaying, but tracks nothing meanwhile."""
        board = self.board
        for timer in range(FIRST_SCHEME_TIMER, LAST_SCHEME_TIMER + 1):
            board.cancel_timer(timer)
        board.node.scheme = load("swarmtrack_firmware.scheme", "Scheme")(board.node)
        self.unload(".schemes.", ".filters.", ".messages.")

    def close(self) -> None:
        self.unload(".update.", ".update_port")
        node = self.board.node
        if self._has_shed:
            node.load_scheme()
            self.unload()
            if node.clock.known:
                node.scheme.on_joined()

    def size(self, path: str) -> int:
        try:
            return os.stat(path)[_SIZE]
        except OSError:
            return -1

    def read(self, path: str, offset: int, size: int) -> bytes:
        try:
            with open(path, "rb") as file:
                file.seek(offset)
                return file.read(size)  # type: ignore[no-any-return]
        except OSError:
            return b""

    def append(self, path: str, blocks: "Iterable[bytes]") -> None:
        end = path.find("/")
        while end > 0:
            if self.size(path[:end]) < 0:
                os.mkdir(path[:end])
            end = path.find("/", end + 1)
        with open(path, "ab") as file:
            for block in blocks:
                file.write(block)

    def remove(self, path: str) -> None:
        if self.size(path) >= 0:
            os.remove(path)
            while "/" in path:  # even an empty folder hides a module
                path = path.rsplit("/", 1)[0]
                _remove_if_empty(path)

    def walk(self, folder: str) -> "Iterator[str]":
        for name in _names(folder):
            if not name.endswith("/"):
                yield name
            else:
                for path in self.walk(folder + name):
                    yield name + path

    def clear(self, folder: str) -> "Iterator[None]":
        for name in _names(folder):
            if name.endswith("/"):
                yield from self.clear(folder + name)
            else:
                os.remove(folder + name)
                yield
        _remove_if_empty(folder[:-1])
        if self.size(folder[:-1]) >= 0:  # it holds rubbish, among which new files could be lost
            number = 0
            while self.size("spoilt-%d" % number) >= 0:
                number += 1
            os.rename(folder[:-1], "spoilt-%d" % number)

    def tune(self, radio: "dict[str, Any] | None") -> None:
        self.board.radio.config = radio or self._own_radio
        self.board.restart()

    def restart(self) -> None:
        machine.reset()

    def unload(self, *parts: str) -> None:
        drop_spent(*parts)

"""`UpdatePort` on a real board, whose file system is littlefs, or FAT on some Pycom boards."""

import os

import machine

from swarmtrack_protocol.native import const

from .thrift import unload_spent_modules

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

_FOLDER = const(0x4000)  # an entry's type
_SIZE = const(6)  # its place in a status


class UpdatePort:
    def __init__(self, board: "Any") -> None:
        self.board = board
        self._own_radio = board.radio.config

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
                if list(os.ilistdir(path)):
                    return
                os.rmdir(path)

    def walk(self, folder: str) -> "Iterator[str]":
        waiting = [""] if not folder or self.size(folder[:-1]) >= 0 else []
        while waiting:
            inner = waiting.pop()
            # Read at once, since the files change between two steps.
            entries = os.ilistdir((folder + inner)[:-1]) if folder or inner else os.ilistdir()
            names = [entry[0] + "/" if entry[1] == _FOLDER else entry[0] for entry in entries]
            while names:
                name = names.pop()
                if not name.endswith("/"):
                    yield inner + name
                elif not name.startswith("."):
                    waiting.append(inner + name)

    def tune(self, radio: "dict[str, Any] | None") -> None:
        self.board.radio.config = radio or self._own_radio
        self.board.restart()

    def restart(self) -> None:
        machine.reset()

    def unload(self, *parts: str) -> None:
        settings = self.board.node.settings
        unload_spent_modules(settings.scheme, settings.sensors, *parts)

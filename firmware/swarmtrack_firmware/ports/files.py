"""The sink's numbered files, in one folder of its file system: littlefs, or FAT on some Pycom boards."""

import os

from swarmtrack_protocol.native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

_FOLDER = "backlog"


def attach(board: "Any") -> None:
    """Give a board the calls on files that `Board` describes."""
    board.list_files = list_files
    board.free_bytes = free_bytes
    board.append_file = append_file
    board.read_file = read_file
    board.erase_file = erase_file


def _path(number: int) -> str:
    return _FOLDER + "/" + str(number)


def list_files() -> "list[int]":
    try:
        return [int(entry[0]) for entry in os.ilistdir(_FOLDER) if entry[0].isdigit()]
    except OSError:
        return []


def free_bytes() -> int:
    try:
        status = os.statvfs(".")
    except OSError:
        return 0
    block_bytes, free_blocks = status[1], status[4]
    return int(block_bytes * min(free_blocks, 0x3FFFFFFF // block_bytes))


def append_file(number: int, blocks: "list[bytes]") -> bool:
    try:
        os.mkdir(_FOLDER)
    except OSError:
        pass  # it is there already, or else opening fails too
    try:
        with open(_path(number), "ab") as file:
            for block in blocks:
                file.write(block)
    except OSError:
        return False
    return True


def read_file(number: int, offset: int, size: int) -> bytes:
    try:
        with open(_path(number), "rb") as file:
            file.seek(offset)
            return file.read(size)  # type: ignore[no-any-return]
    except OSError:
        return b""


def erase_file(number: int) -> None:
    try:
        os.remove(_path(number))
    except OSError:
        pass  # the next boot tries again

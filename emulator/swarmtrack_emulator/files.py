"""A virtual board's numbered files, with the room that they would have on flash."""

SECTOR_BYTES = 4096
# MicroPython leaves a 4 MiB ESP32 a file system of 1728 to 2048 KiB, and the sink's code is on it too.
FREE_BYTES = 1536 * 1024


class VirtualFiles:
    __slots__ = ("files", "room_bytes")

    def __init__(self, room_bytes: int = FREE_BYTES) -> None:
        self.room_bytes = room_bytes
        self.files: dict[int, bytes] = {}

    def list_files(self) -> list[int]:
        return list(self.files)

    def free_bytes(self) -> int:
        return self.room_bytes - sum(len(data) + -len(data) % SECTOR_BYTES for data in self.files.values())

    def append_file(self, number: int, blocks: list[bytes]) -> bool:
        data = b"".join(blocks)
        if len(data) > self.free_bytes():
            return False
        self.files[number] = self.files.get(number, b"") + data
        return True

    def read_file(self, number: int, offset: int, size: int) -> bytes:
        return self.files.get(number, b"")[offset : offset + size]

    def erase_file(self, number: int) -> None:
        self.files.pop(number, None)

"""A virtual board's `UpdatePort`: its named files, and the choice among them that `main.py` makes."""

from collections.abc import Callable, Iterable, Iterator
from errno import ENOSPC
from typing import Any, NamedTuple

from swarmtrack_protocol.update.parcel import FOLDERS, KEYS, KEYS_BYTES

from .files import FREE_BYTES, SECTOR_BYTES

# Estimates for littlefs on an ESP32. Appending copies a file's last sector into one that is erased first.
SECTOR_WRITE_S = 0.05
READ_S = 0.003


class Version(NamedTuple):
    folder: str = ""
    number: int = 0
    trial_ms: int = 0  # 0 if it was kept


def _nothing(*_: object) -> None:
    pass


class VirtualFlash:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {KEYS: bytes(KEYS_BYTES)}
        self.room_bytes = FREE_BYTES
        self.visited: dict[str, Any] | None = None  # the radio's settings, while they are not its own
        self.restart: Callable[[], None] = _nothing
        self.take_time: Callable[[float], None] = _nothing  # given seconds

    def choose(self) -> Version:
        """As `boot_versions.choose`, so change both together."""
        chosen = Version()
        for folder in FOLDERS:
            is_trial = self.files.pop(folder + "trial", None) is not None
            if is_trial or folder + "kept" in self.files:
                number, trial_ms = map(int, self.files[folder + "version"].split())
                if is_trial:
                    return Version(folder, number, trial_ms)
                chosen = max(chosen, Version(folder, number), key=lambda version: version.number)
        return chosen

    def size(self, path: str) -> int:
        return len(self.files[path]) if path in self.files else -1

    def read(self, path: str, offset: int, size: int) -> bytes:
        self.take_time(READ_S)
        return self.files.get(path, b"")[offset : offset + size]

    def append(self, path: str, blocks: Iterable[bytes]) -> None:
        data = b"".join(blocks)
        if len(data) + sum(map(len, self.files.values())) > self.room_bytes:
            raise OSError(ENOSPC)
        self.take_time(SECTOR_WRITE_S * (1 + len(data) // SECTOR_BYTES))
        self.files[path] = self.files.get(path, b"") + data

    def remove(self, path: str) -> None:
        self.files.pop(path, None)

    def walk(self, folder: str) -> Iterator[str]:
        return iter([path.removeprefix(folder) for path in self.files if path.startswith(folder)])

    def clear(self, folder: str) -> Iterator[None]:
        for path in self.walk(folder):
            self.remove(folder + path)
            yield

    def tune(self, radio: dict[str, Any] | None) -> None:
        self.visited = radio

    def close(self) -> None:
        pass

    def unload(self, *parts: str) -> None:
        pass

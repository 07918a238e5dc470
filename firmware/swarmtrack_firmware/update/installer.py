"""Builds a board's new version in the folder that is not in use, from the parcel and the running version.

Nothing is written before the record has proved that the owner made the plan, for this board and under this
number. `main.py` ignores the folder until it is marked, so after a power cut the work simply starts over.
"""

from hashlib import sha256

from swarmtrack_protocol.bits import pack, unpack
from swarmtrack_protocol.native import const
from swarmtrack_protocol.update import parcel
from swarmtrack_protocol.update.digests import DIGEST_BYTES, unwrap
from swarmtrack_protocol.update.parcel import COUNT_BYTES, COUNT_FIELDS, PARCEL, split_fields

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..board import UpdatePort

_BLOCK_BYTES = const(512)  # of a file in RAM at once; whole blocks of SHA-256


class Installer:
    def __init__(self, port: "UpdatePort", running: str, folder: str) -> None:
        self.port = port
        self.running = running
        self.folder = folder

    def is_parcel_sound(self, size: int) -> bool:
        end = max(0, size - DIGEST_BYTES)
        return self._digest(PARCEL, 0, end) == self.port.read(PARCEL, end, DIGEST_BYTES)

    def find(self, board: int) -> "list[int] | None":
        """Where a board's record and plan are, if it has any."""
        low, high = 0, self._count_at(0)
        while low < high:
            middle = (low + high) >> 1
            entry = self.port.read(PARCEL, COUNT_BYTES + middle * parcel.INDEX_BYTES, parcel.INDEX_BYTES)
            places = unpack(parcel.INDEX_FIELDS, entry)
            if places[0] == board:
                return places[1:]
            low, high = (middle + 1, high) if places[0] < board else (low, middle)
        return None

    def build(self, number: int, places: "list[int]", own_key: bytes) -> "Iterator[None]":
        """Pauses after each file, for tracking. Raises ValueError, IndexError or OSError if it cannot."""
        port, folder = self.port, self.folder
        record_at, record_bytes, plan_at, plan_bytes = places
        context = pack(COUNT_FIELDS, (number,)) + self._digest(PARCEL, plan_at, plan_bytes)
        record = split_fields(unwrap(own_key, context, port.read(PARCEL, record_at, record_bytes)))
        checksum, trial_ms = unpack(parcel.RECORD_FIELDS, record[0])

        port.remove(folder + "kept")
        yield from port.clear(folder)
        is_whole = self._write_settings(record, split_fields(unwrap(record[2], b"", self._field_at(plan_at))))
        del record
        at = plan_at + COUNT_BYTES + self._count_at(plan_at)
        while at < plan_at + plan_bytes:
            entry = self._field_at(at)
            at += COUNT_BYTES + len(entry)
            self._write_module(entry)
            yield
        for path in () if is_whole else port.walk(self.running):
            if _is_of_version(path) and port.size(folder + path) < 0:
                port.append(
                    folder + path, self._blocks(self.running + path, 0, port.size(self.running + path))
                )
                yield
        for path in port.walk(folder):
            size = port.size(folder + path)
            if not size:
                port.remove(folder + path)
            elif _is_of_version(path):
                checksum ^= parcel.checksum_term(path, self._digest(folder + path, 0, size))
            yield
        if checksum:
            raise ValueError("not the files that the host meant")
        port.append(folder + "version", [("%d %d" % (number, trial_ms)).encode()])

    def _write_settings(self, record: "list[bytes]", shared: "list[bytes]") -> int:
        """Says whether the parcel holds the whole version."""
        port, folder = self.port, self.folder
        count, is_whole = unpack(parcel.PLAN_FIELDS, shared[0])
        old = self.running + "node.json"
        lines = (port.read(old, 0, port.size(old)).split(b"\n") + [b""] * count)[:count]
        for line in shared[2:] + record[3:]:
            lines[unpack(COUNT_FIELDS, line)[0]] = line[COUNT_BYTES:]
        port.append(folder + "node.json", [b"\n".join(lines)])
        port.append(folder + "strays.json", shared[1:2])
        if record[1]:
            port.append(folder + "site.key", record[1:2])
        return is_whole

    def _write_module(self, entry: bytes) -> None:
        offset, size = unpack(parcel.ENTRY_FIELDS, entry)
        path = self.folder + entry[parcel.ENTRY_BYTES + DIGEST_BYTES :].decode()
        self.port.append(path, self._blocks(PARCEL, offset, size))
        if self._digest(path, 0, size) != entry[parcel.ENTRY_BYTES : parcel.ENTRY_BYTES + DIGEST_BYTES]:
            raise ValueError("not the module that the plan names")

    def _count_at(self, offset: int) -> int:
        return unpack(COUNT_FIELDS, self.port.read(PARCEL, offset, COUNT_BYTES))[0]

    def _field_at(self, offset: int) -> bytes:
        return self.port.read(PARCEL, offset + COUNT_BYTES, self._count_at(offset))

    def _blocks(self, path: str, offset: int, size: int) -> "Iterator[bytes]":
        for start in range(0, size, _BLOCK_BYTES):
            yield self.port.read(path, offset + start, min(_BLOCK_BYTES, size - start))

    def _digest(self, path: str, offset: int, size: int) -> bytes:
        digest = sha256()
        for block in self._blocks(path, offset, size):
            digest.update(block)
        return bytes(digest.digest()[:DIGEST_BYTES])


def _is_of_version(path: str) -> bool:
    return any(map(path.startswith, parcel.VERSION_PATHS))

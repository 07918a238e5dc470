"""The unconfirmed serial frames that no longer fit the backlog's RAM: a queue of numbered files on flash.

A file holds whole frames with consecutive sequence numbers. Frames may be missing between files.

A full spool takes nothing more until the gateway confirms, so an outage of any length fills the flash
once. Overwriting the oldest instead would erase each sector some 20,000 times a year at 600 bytes a second.

Files of an earlier boot are erased unsent: the gateway asks only for frames of the boot that it is hearing,
and by then its track has passed them.
"""

from swarmtrack_protocol.native import const
from swarmtrack_protocol.serial.frames import MAX_COUNT
from swarmtrack_protocol.serial.framing import MAX_LINE_BYTES

from .backlog import is_before, sequence_after

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..board import Board

_SECTOR_BYTES = const(4096)  # what flash erases at once
# Small enough to search from its start for a frame, and large enough to keep the index and the folder short.
_FILE_BYTES = const(4 * _SECTOR_BYTES)
_MAX_FILES = const(128)  # 2 MiB, which takes three and a half minutes to resend
_RESERVE_BYTES = const(65536)  # for the file system's own records, a crash report and new code
_MAX_AGE_FRAMES = const(1 << 28)  # sequence numbers wrap, and at twice this age would seem to be new


class Spool:
    def __init__(self, board: "Board") -> None:
        self._board = board
        self._spent = []  # type: list[int]  # files that wait to be erased
        self._oldest_file = 0
        self._firsts = []  # type: list[int]  # the sequence number that each file starts with
        self._ends = []  # type: list[int]  # and the one after its last frame
        self._newest_bytes = 0
        self._refusing = False  # the flash is full or failing
        self._bookmark = (-1, 0, 0)  # where the last read ended: file, offset and sequence number

    def start(self) -> None:
        self._spent = self._board.list_files()
        self._oldest_file = max(self._spent) + 1 if self._spent else 0

    def take(self, first: int, blocks: "list[bytes]") -> int:
        """Append up to a sector of the leading blocks, and say how many: none if there is no room."""
        self._forget_before(first - _MAX_AGE_FRAMES & MAX_COUNT)
        if self._refusing:
            return 0
        count = size = 0
        end = first
        for block in blocks:
            if size + len(block) > _SECTOR_BYTES:
                break
            count += 1
            size += len(block)
            end = sequence_after(end, block)
        fits_newest = self._ends and self._ends[-1] == first and self._newest_bytes + size <= _FILE_BYTES
        if fits_newest:
            written = self._board.append_file(self._oldest_file + len(self._ends) - 1, blocks[:count])
        else:
            written = self._begin_file(first, blocks[:count])
        if not written:
            self._refusing = True
            return 0
        self._ends[-1] = end
        self._newest_bytes += size
        return count

    def confirm(self, sequence: int) -> None:
        self._forget_before(sequence)
        self._refusing = False

    def erase_one(self) -> None:
        """Erasing holds up the radio, so spent files go one at a time."""
        if self._spent:
            self._board.erase_file(self._spent.pop())

    def read(self, sequence: int) -> "tuple[int, bytes] | None":
        """Some frames that include this one, or else the next readable ones, and the number of the first."""
        for index in range(len(self._ends)):
            if is_before(sequence, self._ends[index]):
                piece = self._search(self._oldest_file + index, self._firsts[index], sequence)
                if piece:
                    return piece
        return None

    def _begin_file(self, first: int, blocks: "list[bytes]") -> bool:
        board = self._board
        self.erase_one()
        if len(self._ends) == _MAX_FILES or board.free_bytes() < _FILE_BYTES + _RESERVE_BYTES:
            return False
        # A failed write may leave a torn file, so its number is used up too, by an entry with no frames.
        self._firsts.append(first)
        self._ends.append(first)
        self._newest_bytes = 0
        return board.append_file(self._oldest_file + len(self._ends) - 1, blocks)

    def _forget_before(self, sequence: int) -> None:
        while self._ends and not is_before(sequence, self._ends[0]):
            self._spent.append(self._oldest_file)
            self._oldest_file += 1
            self._firsts.pop(0)
            self._ends.pop(0)

    def _search(self, file: int, first: int, sequence: int) -> "tuple[int, bytes] | None":
        offset = 0
        marked_file, marked_offset, marked_sequence = self._bookmark
        if marked_file == file and not is_before(sequence, marked_sequence):
            offset, first = marked_offset, marked_sequence
        while True:
            data = self._board.read_file(file, offset, MAX_LINE_BYTES)
            frames = data[: data.rfind(b"\n") + 1]
            if not frames:
                return None
            offset += len(frames)
            end = sequence_after(first, frames)
            if is_before(sequence, end):
                self._bookmark = (file, offset, end)
                return first, frames
            first = end

"""The newest of the serial frames that the gateway has not confirmed yet, in RAM. `spool` has the older."""

from swarmtrack_protocol.bits import signed
from swarmtrack_protocol.native import const
from swarmtrack_protocol.serial.frames import MAX_COUNT

# Frames are kept in blocks, since an object for each would take twice the heap.
_BLOCK_BYTES = const(256)
_MAX_BLOCKS = const(64)


def is_before(sequence: int, other: int) -> bool:
    return signed(sequence - other, 30) < 0


def sequence_after(first: int, frames: bytes) -> int:
    """The number that follows these frames. Each is one line."""
    return first - MAX_COUNT - 1 + frames.count(b"\n") & MAX_COUNT  # wrapped first, to stay within 31 bits


class Backlog:
    def __init__(self) -> None:
        self.blocks = []  # type: list[bytes]
        self.firsts = []  # type: list[int]  # the sequence number that each block starts with

    def add(self, sequence: int, frame: bytes) -> None:
        blocks = self.blocks
        if blocks and len(blocks[-1]) + len(frame) <= _BLOCK_BYTES:
            blocks[-1] += frame
        else:
            blocks.append(frame)
            self.firsts.append(sequence)

    def is_overfull(self) -> bool:
        return len(self.blocks) > _MAX_BLOCKS

    def drop_oldest(self, count: int) -> None:
        del self.blocks[:count]
        del self.firsts[:count]

    def confirm(self, sequence: int) -> None:
        """Forget the blocks that end before this frame."""
        while len(self.firsts) > 1 and not is_before(sequence, self.firsts[1]):
            self.drop_oldest(1)

    def read(self, sequence: int) -> "tuple[int, bytes] | None":
        """The block with this frame, or else the oldest, and the number that it starts with."""
        index = len(self.firsts) - 1
        while index > 0 and is_before(sequence, self.firsts[index]):
            index -= 1
        return (self.firsts[index], self.blocks[index]) if self.blocks else None

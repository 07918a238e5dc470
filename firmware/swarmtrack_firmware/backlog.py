"""The serial frames that the gateway has not confirmed yet."""

from swarmtrack_protocol.bits import signed
from swarmtrack_protocol.native import const

# Frames are kept in blocks, since an object for each would take twice the heap.
_BLOCK_BYTES = const(256)
_MAX_BLOCKS = const(64)


class Backlog:
    """When it is full the oldest frames go, and the gateway counts them by their missing numbers."""

    def __init__(self) -> None:
        self.blocks = []  # type: list[bytes]
        self.firsts = []  # type: list[int]  # the sequence number that each block starts with
        self.unsent = 0  # blocks at the end that wait to be written again

    def add(self, sequence: int, frame: bytes) -> None:
        blocks = self.blocks
        if blocks and len(blocks[-1]) + len(frame) <= _BLOCK_BYTES:
            blocks[-1] += frame
            return
        if len(blocks) == _MAX_BLOCKS:
            self._drop_oldest()
        blocks.append(frame)
        self.firsts.append(sequence)
        if self.unsent:
            self.unsent += 1

    def confirm(self, sequence: int) -> None:
        """Forget the blocks that end before this frame."""
        while len(self.firsts) > 1 and signed(sequence - self.firsts[1], 30) >= 0:
            self._drop_oldest()

    def rewind(self, sequence: int) -> None:
        """Mark as unsent the block with this frame, or the oldest, and all after it."""
        index = len(self.firsts) - 1
        while index > 0 and signed(sequence - self.firsts[index], 30) < 0:
            index -= 1
        self.unsent = len(self.firsts) - max(index, 0)

    def _drop_oldest(self) -> None:
        self.blocks.pop(0)
        self.firsts.pop(0)
        self.unsent = min(self.unsent, len(self.blocks))

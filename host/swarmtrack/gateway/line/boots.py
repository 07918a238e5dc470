"""Which frames have been stored, by the sink's boot id and sequence number. No I/O.

A life is one boot of one sink. Emulations with the same seed draw the same boot id, and begin with the same
frames, so an id can have several lives, which only their frames tell apart.
"""

from collections import OrderedDict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from swarmtrack_protocol.serial.frames import MAX_COUNT

# Beyond these the oldest are forgotten, so that a sink which resets for months cannot fill the memory.
REMEMBERED_BOOTS = 10_000
REMEMBERED_RUNS = 1000  # of each boot
MAX_SHARED_FRAMES = 200_000  # with which two lives may begin alike


@dataclass(slots=True)
class Run:
    """Frames of one life that were stored in a row, with no gap in their numbers."""

    first_frame: int  # its id in the store, which counts from 1
    life: int  # counts from 1
    boot: int
    sequence: int  # of the first frame
    count: int = 0


class Boots:
    def __init__(self, runs: Iterable[Run] = (), frame_count: int = 0) -> None:
        """`runs` are in order, and need no counts."""
        self.frame_count = 0
        self.last: Run | None = None
        self.life_count = 0
        self.unsaved: list[Run] = []
        self.repeats: OrderedDict[int, bytes] = OrderedDict()  # since the last new frame, by sequence number
        self._runs: dict[int, deque[Run]] = {}
        self._ruled_out: set[int] = set()  # lives from which the repeats differ
        for run in runs:
            self._count(run.first_frame - 1 - self.frame_count)
            self._begin(run)
        self._count(frame_count - self.frame_count)

    def add(self, life: int, boot: int, sequence: int, count: int = 1) -> None:
        """The next frames to be stored, from this sequence number on."""
        last = self.last
        if not (last and last.life == life and last.sequence + last.count & MAX_COUNT == sequence):
            last = Run(self.frame_count + 1, life, boot, sequence)
            self._begin(last)
            self.unsaved.append(last)
        last.count += count
        self.frame_count += count

    def new_life(self) -> int:
        self.life_count += 1
        return self.life_count

    def latest_life(self, boot: int) -> int | None:
        return self._runs[boot][-1].life if boot in self._runs else None

    def next_sequence(self, boot: int, life: int) -> int:
        runs = (run for run in reversed(self._runs.get(boot, ())) if run.life == life)
        return next((run.sequence + run.count & MAX_COUNT for run in runs), 0)

    def repeats_until(self, sequence: int) -> list[bytes]:
        return [item for number, item in sorted(self.repeats.items()) if number <= sequence]

    def forget_repeats(self) -> None:
        self.repeats.clear()
        self._ruled_out.clear()

    def life_of_repeat(
        self, life: int, boot: int, sequence: int, item: bytes, stored_item: Callable[[int], bytes | None]
    ) -> int | None:
        """Whose a frame is that has a number which `life` has passed. None if it is of a new life."""
        if self.repeats and sequence <= next(reversed(self.repeats)):
            self._ruled_out.clear()  # this may be the start of another capture
        self.repeats[sequence] = item
        self.repeats.move_to_end(sequence)
        if len(self.repeats) > MAX_SHARED_FRAMES:
            self.repeats.popitem(last=False)
        alike: list[int] = []
        for run in self._runs.get(boot, ()):
            offset = (sequence - run.sequence) & MAX_COUNT
            if offset < run.count and (stored := stored_item(run.first_frame + offset)):
                (alike.append if stored == item else self._ruled_out.add)(run.life)
        return next((each for each in (life, *alike) if each not in self._ruled_out), None)

    def _count(self, count: int) -> None:
        self.frame_count += count
        if self.last:
            self.last.count += count

    def _begin(self, run: Run) -> None:
        runs = self._runs[run.boot] = self._runs.pop(run.boot, deque(maxlen=REMEMBERED_RUNS))
        runs.append(run)
        self.last = run
        self.life_count = max(self.life_count, run.life)
        if len(self._runs) > REMEMBERED_BOOTS:
            del self._runs[next(iter(self._runs))]

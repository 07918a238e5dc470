"""The event loop: a flat heap of calls, in order of time and then of scheduling."""

import gc
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from heapq import heappop, heappush
from typing import Any

ALLOCATIONS_PER_COLLECTION = 100_000

Event = tuple[float, int, Callable[[Any], object], Any]


class Loop:
    __slots__ = ("context", "heap", "now_s", "scheduled")

    def __init__(self, start_s: float = 0.0, context: AbstractContextManager[None] | None = None) -> None:
        self.context = context or nullcontext()  # in which events run
        self.now_s = start_s
        self.heap: list[Event] = []
        self.scheduled = 0

    @property
    def events_run(self) -> int:
        return self.scheduled - len(self.heap)

    def call_at(self, time_s: float, call: Callable[[Any], object], argument: Any = None) -> None:
        """A time that has passed means now."""
        self.scheduled = order = self.scheduled + 1
        now_s = self.now_s
        heappush(self.heap, (time_s if time_s > now_s else now_s, order, call, argument))  # noqa: FURB136

    def run_until(self, end_s: float) -> None:
        heap = self.heap
        # Events leave next to no cycles behind, and each search for them walks every node's state.
        thresholds = gc.get_threshold()
        gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
        try:
            with self.context:
                while heap and heap[0][0] <= end_s:
                    self.now_s, _, call, argument = heappop(heap)
                    call(argument)
        finally:
            gc.set_threshold(*thresholds)
        self.now_s = max(self.now_s, end_s)

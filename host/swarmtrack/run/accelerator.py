"""Decides when compiling the firmware's kernels repays its start-up. It never changes a run's bytes."""

import os
import time
from functools import cache
from importlib.util import find_spec
from typing import ClassVar, Self

from swarmtrack_emulator.kernels import CompiledKernels

from ..compiled.kernels import swappable

SWITCH = "SWARMTRACK_NUMBA"  # 0 for never, 1 for always
WORTH_COMPILING_S = 12.0  # of interpreted work in this process, done or in sight
SAMPLE_S = 0.3  # of work after time 0, before the rest is forecast


@cache
def compiled_kernels() -> CompiledKernels:
    from platformdirs import user_cache_path

    return CompiledKernels(user_cache_path("swarmtrack") / "kernels")


class Accelerator:
    """Surrounds one run."""

    _earlier_runs_s: ClassVar[float] = 0.0  # so that a sweep of short runs comes to compile too

    def __enter__(self) -> Self:
        choice = os.environ.get(SWITCH)
        self._undecided = choice != "0" and find_spec("numba") is not None
        self._threshold_s = 0.0 if choice == "1" else WORTH_COMPILING_S
        self._started_s = self._time_0_s = time.process_time()
        self._swapped = False
        return self

    def consider(self, share_done: float, booted: bool) -> None:
        """`share_done` is of the time from 0 on. Only nodes that have booted have imported their kernels."""
        if not (self._undecided and booted):
            return
        now_s = time.process_time()
        work_s = Accelerator._earlier_runs_s + now_s - self._started_s
        if share_done <= 0:
            self._time_0_s = now_s
        elif now_s - self._time_0_s > SAMPLE_S:
            work_s += (now_s - self._time_0_s) * (1 / share_done - 1)
        if work_s >= self._threshold_s:
            compiled_kernels().swap_in(swappable())
            self._swapped, self._undecided = True, False

    def __exit__(self, *_: object) -> None:
        Accelerator._earlier_runs_s += time.process_time() - self._started_s
        if self._swapped:
            compiled_kernels().swap_out()

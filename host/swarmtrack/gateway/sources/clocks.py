"""Reading the computer's two clocks at one moment."""

import sys
import time
from functools import partial

# A longer pause between the readings, as when the process is stopped, would look like a clock step.
MAX_READING_S = 0.02

# time.monotonic stands still while these systems are suspended, and waking is no step of the wall clock.
if sys.platform == "linux":
    monotonic_s = partial(time.clock_gettime, time.CLOCK_BOOTTIME)
elif sys.platform == "darwin":
    monotonic_s = partial(time.clock_gettime, time.CLOCK_MONOTONIC)
else:
    monotonic_s = time.monotonic


def read_clocks() -> tuple[float, float]:
    """The wall clock, and one that is never set."""
    while True:
        before_s, utc_s, after_s = monotonic_s(), time.time(), monotonic_s()
        if after_s - before_s < MAX_READING_S:
            return utc_s, after_s

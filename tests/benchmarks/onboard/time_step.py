"""Prints the microseconds of a node step in integers and in floats, a line for each round."""

import sys
import time

import integer_step as case
from float_step import TURN, FloatStep

BATCHES = 15


def least_us(run, steps):
    """The best of several short batches, since MicroPython can read only the wall clock."""
    times_us = []
    for _ in range(BATCHES):
        start_us = time.ticks_us()
        run(steps)
        times_us.append(time.ticks_diff(time.ticks_us(), start_us) / steps)
    return min(times_us)


def run_floats(steps):
    step = floats.step
    reading = (case.SENSOR_X, case.SENSOR_Y, case.DISTANCE, case.BEARING * TURN / 65536)
    for _ in range(steps):
        step(
            case.TARGET_X, case.TARGET_Y, case.NOISE, reading, case.AREA, case.BOUND / 256, case.POSITION_BITS
        )


integers = case.IntegerStep()
floats = FloatStep(case.SAMPLES, case.TARGET_X, case.TARGET_Y, case.RANGE_SIGMA, case.BEARING_SIGMA / 16384)
for _ in range(int(sys.argv[-1])):
    print(least_us(integers.run, 20), least_us(run_floats, 20))

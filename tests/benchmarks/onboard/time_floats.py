"""Takes recorded updates through both filters. Prints each one's best time, and how far apart they end."""

import gc
import json
import sys
import time
from array import array
from math import log, sqrt

import float_sum

from swarmtrack_firmware.filters.evidence import Evidence, Reading
from swarmtrack_firmware.filters.gaussian_sum import GaussianSum
from swarmtrack_firmware.filters.hypothesis import COST, ROW, XX
from swarmtrack_firmware.net.neighbours import Neighbour
from swarmtrack_firmware.settings import Settings, load

ROUNDS = 15
NATS = log(2) / 256  # in a cost
MOVING_STATES = (0, 1, 3, 4)


def as_floats(row):
    factor = [row[XX + i * (i + 1) // 2 :][: i + 1] for i in MOVING_STATES]
    covariance = [[sum([1.0 * a * b for a, b in zip(p, q)]) for q in factor] for p in factor]  # noqa: B905
    return float_sum.Hypothesis(row[COST] * NATS, [1.0 * row[i] for i in MOVING_STATES], covariance)


def in_integers(belief, readings, inflation):
    evidence = Evidence(readings, sensors, inflation)
    integers.make_room(1)
    while integers.update(belief, evidence, False) is None:
        pass
    evidence.review(integers.posterior.hypotheses[0])
    return integers.posterior.belief()


def in_floats(rows, readings, inflation):
    readings = [float_sum.Reading(reading, sensors[0], inflation) for reading in readings]
    turn = integers._turn_sigma, integers._turn_cost * NATS
    return float_sum.update(rows[0], rows[1:] or rows, readings, *turn)[0]


def timed(function, *arguments):
    gc.collect()
    start = time.ticks_us()
    result = function(*arguments)
    return time.ticks_diff(time.ticks_us(), start), result


with open(sys.argv[1]) as file:  # noqa: PTH123
    values, updates = json.loads(file.read())
settings = Settings(values)
sensors = [load(entry["model"], "Model")(entry) for entry in settings.sensors]
integers = GaussianSum(settings, sensors)
for belief, heard, inflation in updates:
    readings = [Reading(Neighbour(1, each[0], each[1], 0, 0, 0), *each[2:]) for each in heard]
    rows = [as_floats(belief[start : start + ROW]) for start in range(0, len(belief), ROW)]
    ours_us = theirs_us = 1 << 29
    for _ in range(ROUNDS):
        took_us, ours = timed(in_integers, array("i", belief), readings, inflation)
        ours_us = min(ours_us, took_us)
        took_us, theirs = timed(in_floats, rows, readings, inflation)
        theirs_us = min(theirs_us, took_us)
    apart = sqrt((ours[0] - theirs.mean[0]) ** 2 + (ours[1] - theirs.mean[1]) ** 2) / theirs.spread()
    print(ours_us, theirs_us, apart)

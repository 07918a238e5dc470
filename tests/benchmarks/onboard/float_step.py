"""The node step as one would write it for MicroPython with floats: the same filter and the same message."""

from math import atan2, cos, exp, log, pi, sin, sqrt
from random import random

from swarmtrack_protocol.bits import Writer
from swarmtrack_protocol.fixed_point import find_point
from swarmtrack_protocol.words import DIGITS, POINT_BITS, WORD_BITS, to_word

TURN = 2 * pi


class FloatStep:
    def __init__(self, count, x, y, range_sigma, bearing_sigma):
        self.xs = [float(x)] * count
        self.ys = [float(y)] * count
        self.mean_x, self.mean_y = x, y
        self.range_sigma = range_sigma
        self.bearing_sigma = bearing_sigma

    def step(self, to_x, to_y, noise, reading, area, bound, position_bits):
        sensor_x, sensor_y, distance, bearing = reading
        xs, ys = self.xs, self.ys
        count = len(xs)
        shift_x, shift_y = to_x - self.mean_x, to_y - self.mean_y
        range_scale, bearing_scale = 0.5 / self.range_sigma**2, 0.5 / self.bearing_sigma**2
        left, bottom, right, top = area
        costs = []
        for i in range(count):
            # MicroPython has no `random.gauss`; Box and Muller's method gives both axes at once.
            radius = noise * sqrt(-2 * log(1 - random()))
            angle = TURN * random()
            x = xs[i] = xs[i] + shift_x + radius * cos(angle)
            y = ys[i] = ys[i] + shift_y + radius * sin(angle)
            dx, dy = x - sensor_x, y - sensor_y
            too_far = sqrt(dx * dx + dy * dy) - distance
            missed = (atan2(dy, dx) - bearing + pi) % TURN - pi
            cost = too_far * too_far * range_scale + missed * missed * bearing_scale
            costs.append(cost if left <= x <= right and bottom <= y <= top else cost + 4)
        least = min(costs)
        weights = [exp(least - cost) for cost in costs]

        stride = sum(weights) / count
        mark, passed, ancestor = stride * random(), weights[0], 0
        ancestors = []
        for _ in range(count):
            while passed < mark:
                ancestor += 1
                passed += weights[ancestor]
            ancestors.append(ancestor)
            mark += stride
        self.xs = xs = [xs[i] for i in ancestors]
        self.ys = ys = [ys[i] for i in ancestors]
        self.mean_x, self.mean_y = sum(xs) / count, sum(ys) / count
        return encode(((xs, self.mean_x), (ys, self.mean_y)), bound, position_bits)


def encode(axes, bound, position_bits):
    writer = Writer()
    put = writer.put
    runs = []
    for values, mean in axes:
        differences = [value - mean for value in values]
        sigma = sqrt(sum([difference * difference for difference in differences]) / len(values))
        put(round(mean), position_bits)
        put(to_word(round(sigma), DIGITS), WORD_BITS)
        runs.append((differences, sigma * bound))
    point = find_point(int(max([max(map(abs, differences)) for differences, _ in runs])))
    put(point, POINT_BITS)
    scale = 1 / (1 << point)
    for differences, limit in runs:
        zeros = 0
        for difference in differences:
            size = abs(difference)
            if size > limit:
                put((768 if difference < 0 else 512) | min(255, int(size * scale + 0.5)), zeros + 10)
                zeros = 0
            elif zeros < 20:
                zeros += 1
            else:
                put(0, 21)
                zeros = 0
        put(0, zeros)
    return writer.finish()

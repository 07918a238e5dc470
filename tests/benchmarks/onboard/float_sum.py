"""`frugal`'s update for range and bearing, in plain floats: the same parents, passes and merges.

It has the covariance form, and no state for a tag's power, so it does less than the integer filter.
Lengths are in that filter's 16ths of a position unit, and costs in nats.
"""

from math import cos, exp, log, pi, sin, sqrt

GATE_NATS, NEGLIGIBLE_NATS, LOST_NATS, CLEAR_NATS = 7, 9, 6, 2
PASSES, MOST_HYPOTHESES = 3, 3
STATES = range(4)


class Hypothesis:
    def __init__(self, cost, mean, covariance):
        self.cost, self.mean, self.covariance = cost, mean, covariance

    def copy(self, cost=0):
        return Hypothesis(self.cost + cost, self.mean[:], [row[:] for row in self.covariance])

    def spread(self):
        return sqrt(self.covariance[0][0] + self.covariance[1][1])

    def misfit(self, line, at):
        """The innovation of a line that was drawn at `at`, its variance, and covariances with the state."""
        hx, hy, age, innovation, sigma = line
        x, y, vx, vy = self.mean
        innovation -= hx * (x - at[0] - age * (vx - at[2])) + hy * (y - at[1] - age * (vy - at[3]))
        shared = [hx * (a - age * c) + hy * (b - age * d) for a, b, c, d in self.covariance]
        a, b, c, d = shared
        return innovation, hx * (a - age * c) + hy * (b - age * d) + sigma * sigma, shared

    def take(self, line, at):
        innovation, variance, shared = self.misfit(line, at)
        cost = innovation * innovation / (2 * variance)
        self.cost += log(sqrt(variance) / line[4]) + min(cost, GATE_NATS)
        if cost <= GATE_NATS:
            a, b, c, d = shared
            for index in STATES:
                gain, row = shared[index] / variance, self.covariance[index]
                self.mean[index] += gain * innovation
                row[0] -= gain * a
                row[1] -= gain * b
                row[2] -= gain * c
                row[3] -= gain * d

    def covers(self, other):
        (xx, xy, _, _), (_, yy, _, _) = self.covariance[:2]
        dx, dy = other.mean[0] - self.mean[0], other.mean[1] - self.mean[1]
        is_near = yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy <= 4 * (xx * yy - xy * xy)
        speeds = [each.covariance[2][2] + each.covariance[3][3] for each in (self, other)]
        return is_near and self.spread() <= 2 * other.spread() and speeds[0] <= 4 * speeds[1]

    def merge(self, other):
        least = min(self.cost, other.cost)
        own, theirs = exp(least - self.cost), exp(least - other.cost)
        share = theirs / (own + theirs)
        self.cost = least - log(own + theirs)
        gap = [other.mean[index] - self.mean[index] for index in STATES]
        for i in STATES:
            self.mean[i] += share * gap[i]
            row, other_row, between = self.covariance[i], other.covariance[i], (1 - share) * gap[i]
            for j in STATES:
                row[j] += share * (other_row[j] - row[j] + between * gap[j])


class Reading:
    def __init__(self, reading, sensor, inflation):
        node, distance, bearing, age, doublings = reading
        self.x, self.y, self.reach, self.distance = 16 * node.x, 16 * node.y, 16 * sensor.reach, 16 * distance
        self.detection = 0.95 * sensor.detection / 256
        if distance >= 0:
            self.age, scale = age / 16, (inflation << doublings) / 16
            self.cos, self.sin = cos(bearing * pi / 32768), sin(bearing * pi / 32768)
            self.sigma = 16 * sensor.sigma(distance) * scale
            self.bearing_sigma = sensor.bearing_sigma / 16384 * scale

    def lines(self, at):
        dx, dy = at[0] - self.age * at[2] - self.x, at[1] - self.age * at[3] - self.y
        distance = sqrt(dx * dx + dy * dy) + 1
        return (
            (dx / distance, dy / distance, self.age, self.distance - distance, self.sigma),
            (-self.sin, self.cos, self.age, dx * self.sin - dy * self.cos, distance * self.bearing_sigma),
        )

    def reach_cost(self, x, y, sigma):
        beyond, edge = sqrt((x - self.x) ** 2 + (y - self.y) ** 2) - self.reach, self.reach / 20
        if self.distance >= 0 and beyond + 3 * (sigma + edge) < 0:
            return 0
        within = 1 / (1 + exp(min(1.7 * beyond / sqrt(sigma * sigma + edge * edge), GATE_NATS)))
        return -log(within if self.distance >= 0 else 1 - within * self.detection)


def fit(parent, heard, readings):
    anchor = heard[0]
    at = [anchor.x + anchor.distance * anchor.cos, anchor.y + anchor.distance * anchor.sin]
    at += parent.mean[2:]
    for attempt in range(PASSES):
        fitted = parent.copy()
        for reading in heard:
            if not attempt and reading is not anchor:
                at = fitted.mean[:]
            for line in reading.lines(at):
                fitted.take(line, at)
        moved = sqrt((fitted.mean[0] - at[0]) ** 2 + (fitted.mean[1] - at[1]) ** 2)
        if moved < sqrt(anchor.distance * anchor.sigma) / 2 or (attempt and 4 * moved < fitted.spread()):
            break
        at = fitted.mean[:]
    sigma = fitted.spread() / sqrt(2)
    for reading in readings:
        fitted.cost += reading.reach_cost(fitted.mean[0], fitted.mean[1], sigma)
    return fitted


def keep(kept, new):
    if kept and new.cost > kept[0].cost + NEGLIGIBLE_NATS:
        return
    for old in kept:
        if old.covers(new) and new.covers(old):
            old.merge(new)
            break
    else:
        kept.append(new)
    kept.sort(key=lambda each: each.cost)
    if len(kept) > MOST_HYPOTHESES:
        kept[0].merge(kept.pop())


def update(summary, parents, readings, turn_sigma, turn_nats):
    """The posterior's summary and hypotheses, and each reading's residual."""
    heard = [reading for reading in readings if reading.distance >= 0]
    kept = []
    for parent in parents:
        keep(kept, fit(parent, heard, readings))
    parts = 2 * len(heard)
    if parts < 3 or kept[0].cost - parts > CLEAR_NATS or parents[0].cost > 0.1:
        turned, push = summary.copy(turn_nats), turn_sigma * turn_sigma
        for axis in range(2):
            turned.covariance[axis][axis] += push / 3
            turned.covariance[axis][axis + 2] += push / 2
            turned.covariance[axis + 2][axis] += push / 2
            turned.covariance[axis + 2][axis + 2] += push
        keep(kept, fit(turned, heard, readings))
    if kept[0].cost - parts > LOST_NATS:
        variances = [4 * heard[0].reach ** 2] * 2 + [0.6 * turn_sigma * turn_sigma] * 2
        diagonal = [[variances[i] * (i == j) for j in STATES] for i in STATES]
        keep(kept, fit(Hypothesis(LOST_NATS, [heard[0].x, heard[0].y, 0, 0], diagonal), heard, readings))

    best, summary = kept[0], kept[0].copy()
    for other in kept[1:]:
        other.cost -= (other.cost - best.cost) / 8
        summary.merge(other)
    for each in kept:
        each.cost -= summary.cost
    residuals = []
    for reading in heard:
        misfits = [best.misfit(line, best.mean) for line in reading.lines(best.mean)]
        residuals.append(max([abs(innovation) / sqrt(variance) for innovation, variance, _ in misfits]))
    return summary, kept, residuals

"""A particle filter whose few samples are drawn from a proposal that has seen the newest readings.

The proposal is the Kalman update with each reading taken as a straight line. The samples then weigh what that
leaves out: the readings' true curves, and silence. Where the prediction cannot explain the readings, the same
samples search for a place that can. Lengths are in 16ths of a position unit. An update allocates nothing.
"""

from array import array

from swarmtrack_protocol.native import const, micropython, ptr32

from ..intmath import hypot, isqrt, log2, muldiv, sine
from ..sensor import LOG_RANGE
from .gaussian import FINE_BITS, Gaussian, times
from .samples import PAIR_ZERO, Samples
from .weights import FULL_WEIGHT, misfit, to_weights, weigh_bearing, weigh_range

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..net.mesh import Neighbour
    from ..sensor import Sensor
    from ..settings import Settings

# Costs, in 32nds of a unit of log likelihood.
_OUTLIER = const(230)
_TURN = const(240)
_CHANCE = const(20)  # a little more than a search gains by fitting the noise of signal strength
_MIRROR = const(100)
_SILENCE = const(96)
_OUTSIDE = const(16)
_SHADOWING = const(22)  # 16ths: walls shade a node alike for many readings, so each counts for less
_MAX_SPREAD = const(400000)


@micropython.viper
def _unweigh_line(cloud: ptr32, pairs: ptr32, count: int, residual: int, by_u: int, by_v: int) -> object:
    """Take out the cost that the proposal already holds. Arguments are in 256ths of a deviation."""
    for i in range(count):
        moved = by_u * (pairs[i] - int(PAIR_ZERO)) + by_v * (pairs[count + i] - int(PAIR_ZERO)) >> 8
        cloud[2 * count + i] += (1 << 20) - int(misfit(residual - moved, 256))
    return None


@micropython.viper
def _weigh_silence(cloud: ptr32, count: int, x: int, y: int, reach: int, cost: int) -> object:
    for i in range(count):
        if int(hypot(cloud[i] - x, cloud[count + i] - y)) < reach:
            cloud[2 * count + i] += cost
    return None


@micropython.viper
def _weigh_area(cloud: ptr32, count: int, area: ptr32, cost: int) -> object:
    """Targets are mostly among the nodes, which settles what weak or mirrored readings leave open."""
    for i in range(count):
        x = cloud[i] >> 4
        y = cloud[count + i] >> 4
        if x < area[0] or y < area[1] or x > area[2] or y > area[3]:
            cloud[2 * count + i] += cost
    return None


@micropython.viper
def _tally(cloud: ptr32, count: int, keep: int, limit: int) -> int:
    """Move the costs, limited, onto `keep` (0 or 1) times the run of weights; return the cheapest sample."""
    best = 3 * count
    for i in range(3 * count, 4 * count):
        cost = cloud[i - count]
        cloud[i - count] = 0
        cloud[i] = keep * cloud[i] + (cost if cost < limit else limit)
        if cloud[i] < cloud[best]:
            best = i
    return best - 3 * count


class Reading:
    """What a node sensed. `distance` is -1 where it listened and heard nothing."""

    def __init__(self, sender: "Neighbour", sensor: "Sensor", distance: int, bearing: int) -> None:
        self.sender = sender
        self.sensor = sensor
        self.x = sender.x << FINE_BITS
        self.y = sender.y << FINE_BITS
        self.distance = distance << FINE_BITS
        self.bearing = bearing
        self.blur = 16  # 16ths by which its deviations are widened
        self.used = 0  # bit 0: the prediction explains it; bit 1: the search does
        # Of its sharper part, after an update: the residual in 16ths of a deviation, and the 256ths of its
        # variance that the fit leaves.
        self.residual = self.fit = 0


class GuidedFilter:
    def __init__(self, settings: "Settings") -> None:
        self.settings = settings
        self.area = array("i", settings.area)
        self._prior = Gaussian()
        self._rival = Gaussian()
        self.x = self.y = self.blur = 0  # where readings are taken as lines, and the doubt in that place
        self.cos = self.sin = self.residual = self.sigma = 0  # the line that `_linearise` last found
        self.slack = 0  # the size at which the search ended
        # Rings of four at even quantiles, so that the pairs have exactly the right mean and covariance.
        rings = settings.samples >> 2
        self.samples = Samples(4 * rings)
        squares = [log2(2 * rings) - log2(2 * ring + 1) for ring in range(rings)]
        for i in range(4 * rings):
            radius = isqrt(muldiv(squares[i >> 2] * rings, 131072, sum(squares)))
            for axis in range(2):
                along = radius * sine((i >> 2) * 6258 + (i + axis << 14)) + 8192 >> 14
                self.samples.pairs[axis * 4 * rings + i] = PAIR_ZERO + along

    def update(
        self, belief: Gaussian, readings: "list[Reading]", doubt: int, crowded: bool, strain: int
    ) -> int:
        """Take the readings in, and mark those used. They have not fitted for `doubt` periods.

        Signal strength is so vague that the belief can settle on the wrong side of a node, and fit almost as
        well. `strain`, unless 0, is the evidence so far for another place; it is returned with this period's.
        """
        prior = self._prior
        prior.copy(belief)
        self.x = belief.mean[0]
        self.y = belief.mean[1]
        cost = self._propose(belief, readings, 1)
        turn_cost = _TURN * (3 if crowded else 1) >> doubt
        turned = cost > turn_cost + 32 * len(readings) or doubt > 1
        if readings and (turned or strain):
            x = self.x
            y = self.y
            blur = self.blur
            turn = self.settings.max_speed << FINE_BITS - 1
            if not turned:
                doubt = 3  # the widest search
            if prior.spread() < _MAX_SPREAD:
                for axis in range(2):
                    prior.widen(axis, turn * 5 >> 3, turn)
                    prior.widen(axis, min(turn << 2 * doubt >> 2, 1 << 16), 0)
            self.search(readings)
            cost -= self._propose(self._rival, readings, 2)
            if strain:  # Page's cumulative sum, limited so that no one period decides
                strain = max(0, strain + min(cost, 3 * _CHANCE) - _CHANCE)
            if (turned and cost > turn_cost) or strain > _MIRROR:
                strain = 0
                belief.copy(self._rival)
                for reading in readings:
                    reading.used >>= 1
            else:
                self.x = x
                self.y = y
                self.blur = blur
        self.weigh(belief, readings)
        return strain

    def expects(self, belief: Gaussian, reading: Reading) -> bool:
        """Whether a reading is no outlier."""
        self.x = belief.mean[0]
        self.y = belief.mean[1]
        self.blur = abs(belief.columns[0][0]) + abs(belief.columns[1][1]) >> 1
        for part in range(2):
            if self._linearise(reading, part, belief):
                sigma = hypot(self.sigma, belief.along(self.cos, self.sin))
                if misfit(self.residual, sigma) > _OUTLIER:
                    return False
        return True

    def _linearise(self, reading: Reading, part: int, belief: Gaussian) -> bool:
        """Take a reading's level (part 0) or bearing (1) as a line near (x, y). False if it has none."""
        sensor = reading.sensor
        if reading.distance < 0 or not (sensor.bearing_sigma if part else sensor.form):
            return False
        dx = self.x - reading.x
        dy = self.y - reading.y
        distance = hypot(dx, dy) + 1
        blur = self.blur
        if part:
            cos = sine(reading.bearing + 32768)
            sin = sine(reading.bearing + 16384)
            sigma = muldiv(hypot(distance, blur), sensor.bearing_sigma, 16384)
            # The line runs on behind the sensor, but the bearing does not.
            offset = distance >> 1 if times(dx, sin) - times(dy, cos) < -3 * blur else 0
        else:
            cos = muldiv(dx, 16384, distance)
            sin = muldiv(dy, 16384, distance)
            offset = reading.distance
            if sensor.form == LOG_RANGE:
                offset = distance + muldiv(distance, log2(offset) - log2(distance), 369)
                sigma = sensor.sigma(hypot(distance, blur) >> FINE_BITS) * _SHADOWING
            else:
                sigma = sensor.sigma(offset >> FINE_BITS) << FINE_BITS
        self.cos = cos
        self.sin = sin
        self.sigma = (sigma * reading.blur >> 4) + 8
        self.residual = (
            offset - times(belief.mean[0] - reading.x, cos) - times(belief.mean[1] - reading.y, sin)
        )
        return True

    def _propose(self, belief: Gaussian, readings: "list[Reading]", flags: int) -> int:
        """Make `belief` the prior updated by the readings so flagged as `used`; return the cost of all."""
        if flags == 2:
            belief.reset(self.x >> FINE_BITS, self.y >> FINE_BITS, self.slack >> FINE_BITS, 0)
        cost = 0
        near = 1 << 22
        for reading in readings:
            if reading.distance >= 0:
                if flags == 2 and self.expects(belief, reading):
                    reading.used |= 2
                if reading.used & flags:
                    near = min(near, hypot(self.x - reading.x, self.y - reading.y))
                else:
                    cost += _OUTLIER
        fit_cost = 0
        for tries in range(4):
            self.blur = abs(belief.columns[0][0]) + abs(belief.columns[1][1]) >> 1
            belief.copy(self._prior)
            fit_cost = 0
            for reading in readings:
                for part in range(2):
                    if reading.used & flags and self._linearise(reading, part, belief):
                        fit_cost += misfit(
                            self.residual, belief.observe(self.cos, self.sin, self.residual, self.sigma)
                        )
            if tries == 3 or hypot(belief.mean[0] - self.x, belief.mean[1] - self.y) < near >> 4:
                break
            # After the first step, half steps keep it from swinging.
            self.x += belief.mean[0] - self.x >> (tries > 0)
            self.y += belief.mean[1] - self.y >> (tries > 0)
        return cost + fit_cost

    def add(self, reading: Reading, part: int, slack: int) -> None:
        """Add a part's true cost to the samples, with its deviation widened by a length."""
        cloud = self.samples.cloud
        count = self.samples.count
        sensor = reading.sensor
        if reading.distance < 0:
            if not part:
                reach = (sensor.reach << FINE_BITS) - slack
                _weigh_silence(cloud, count, reading.x, reading.y, reach, _SILENCE * sensor.detection >> 8)
        elif not part:
            sigma = (sensor.sigma(reading.distance >> FINE_BITS) * reading.blur) + 8
            sensor.weigh(cloud, count, reading.x, reading.y, reading.distance, hypot(sigma, slack))
        elif sensor.bearing_sigma:
            slack = muldiv(slack + 8, 16384, hypot(self.x - reading.x, self.y - reading.y) + slack + 8)
            sigma = hypot(sensor.bearing_sigma * reading.blur >> 4, slack)
            weigh_bearing(cloud, count, reading.x, reading.y, reading.bearing, sigma)

    def search(self, readings: "list[Reading]") -> None:
        """Close in on the place that explains most readings: move to the best sample, narrow, and repeat."""
        samples = self.samples
        cloud = samples.cloud
        count = samples.count
        mean = self._prior.mean
        self.x = mean[0]
        self.y = mean[1]
        size = spread = self._prior.spread() * 3 >> 2
        while size > spread >> 5:
            samples.place(self.x, self.y, size, 0, size)
            weigh_range(cloud, count, mean[0], mean[1], 0, spread)
            _weigh_area(cloud, count, self.area, _SILENCE)
            best = _tally(cloud, count, 0, 1 << 20)
            for reading in readings:
                self.add(reading, 0, size >> 1)
                self.add(reading, 1, size >> 1)
                best = _tally(cloud, count, 1, _OUTLIER)
            self.x = cloud[best]
            self.y = cloud[count + best]
            size = size * 5 >> 3
        self.slack = size + 16

    def weigh(self, belief: Gaussian, readings: "list[Reading]") -> None:
        """Correct the proposal by the samples' importance weights."""
        samples = self.samples
        cloud = samples.cloud
        count = samples.count
        first = belief.columns[0]
        second = belief.columns[1]
        samples.place(belief.mean[0], belief.mean[1], first[0], first[1], second[1])
        for reading in readings:
            reading.used &= 1
            reading.fit = 0
            sharpest = 1 << 29
            if reading.distance < 0:
                self.add(reading, 0, 0)
            for part in range(2):
                if reading.used and self._linearise(reading, part, belief):
                    sigma = self.sigma
                    belief.along(self.cos, self.sin)
                    residual = muldiv(self.residual, 256, sigma)
                    by_u = muldiv(first[4], 256, sigma)
                    by_v = muldiv(second[4], 256, sigma)
                    # The sharp peak of signal strength at a node is the least true part of its model.
                    if reading.sensor.form != LOG_RANGE:
                        _unweigh_line(cloud, samples.pairs, count, residual, by_u, by_v)
                        self.add(reading, part, 0)
                    if sigma < sharpest:
                        sharpest = sigma
                        reading.residual = residual >> 4
                        reading.fit = max(0, 256 - (by_u * by_u + by_v * by_v >> 8))
        _weigh_area(cloud, count, self.area, _OUTSIDE)
        total = to_weights(cloud, count)
        # Weight on a few samples says more about the draw than about the target, so it is tempered.
        while total < FULL_WEIGHT * count >> 2:
            for i in range(2 * count, 3 * count):
                cloud[i] >>= 1
            total = to_weights(cloud, count)
        samples.reshape(belief, total, 1 << 16)

"""An iterated extended Kalman filter with a gate, a search for manoeuvres, and a correction by quadrature.

1. Readings in the `gate` update the prediction, each taken as a straight line, redrawn until it settles.
2. If they fit badly, a `search` finds the place that explains most of them. A clearly better fit replaces it.
3. A few fixed points on the result `correct` it for what lines leave out: true curves, silence and the area.

Nothing is drawn at random. Lengths are in 16ths of a position unit, and costs in 32nds of a unit of log
likelihood. An update allocates nothing.
"""

from array import array

from swarmtrack_protocol.native import const, micropython, ptr32

from ..intmath import cosine, hypot, muldiv, sine
from .gaussian import FINE_BITS, Gaussian, times
from .samples import Samples
from .weights import FULL_WEIGHT, misfit, to_weights, weigh_bearing, weigh_range

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..net.neighbours import Neighbour
    from ..sensor import Sensor
    from ..settings import Settings

# The parts of a reading.
_LEVEL = const(0)
_BEARING = const(1)
_PARTS = const(2)

# The runs of a cloud: see `weights`.
_COSTS = const(2)
_WEIGHTS = const(3)

# Scales.
_FINE_BITS = const(4)  # as in `gaussian`, for a kernel
_ONE = const(16384)  # of a sine, and a radian
_HALF_TURN = const(32768)
_DEVIATION = const(256)  # of a normalised residual
_DEVIATION_BITS = const(8)
_PAIR_ZERO = const(1024)  # as in `samples`, for a kernel
_NO_INFLATION = const(16)
_INFLATION_BITS = const(4)
_DETECTION_BITS = const(8)
_RESIDUAL_SHIFT = const(4)  # from 256ths of a deviation to the 16ths of `Reading.residual`
_ROUNDING_SIGMA = const(8)  # half a position unit, the least that any deviation is
_FAR = const(1 << 22)  # beyond any reach
_VAGUEST = const(1 << 29)

# Costs.
_MAX_COST = const(1 << 20)  # see `misfit`
_GATE = const(230)  # 3.8 deviations; also what an outlier costs
_READING_COST = const(32)  # expected of a reading that fits
_MANOEUVRE_COST = const(240)  # what a rival must gain; halved for each period of misfits
_CROWD_FACTOR = const(3)  # on that, where a better fit may be another target's
_SILENCE_COST = const(96)  # of a place that a silent sensor would surely have seen
_OUTSIDE_COST = const(16)  # of a place outside the nodes' area; a search is as strict as for silence
_CUSUM_DRIFT = const(20)  # a little more than a search gains by fitting the noise of signal strength
_CUSUM_MOST_GAIN = const(60)  # so that no one period decides
_CUSUM_THRESHOLD = const(100)

_ITERATIONS = const(4)
_SETTLED_BITS = const(4)  # lines hold over a step under a 16th of the way to the nearest sensor
_BEHIND_SIGMAS = const(3)  # by which a place must lie behind a bearing's sensor to be pulled round
_WIDEST_SEARCH = const(3)  # in periods of misfits, each of which makes it four times as wide
_MAX_JUMP = const(1 << 16)  # half the longest reach
_MAX_SPREAD = const(400000)  # beyond which more process noise would overflow the factor
_TURN_TRAVEL = const(5)  # eighths of a period for which a new velocity has typically held
_FIRST_STEP = const(6)  # eighths of the spread: about the deviation of one axis
_NARROWING = const(5)  # eighths of its size that each step of a search keeps
_EIGHTH_BITS = const(3)
_LAST_STEP_BITS = const(5)  # a search ends at a 32nd of its first size
_LEAST_SEARCH_SIGMA = const(16)  # a position unit
_VARIANCE_FLOOR = const(1 << 16)  # a correction keeps at least a 1024th of the variance
_SPEED_LIMIT = const(20)  # 16ths of the top speed: an estimate of a target at that speed may overshoot
_EDGE_MARGIN = const(1024)  # below the greatest coordinate, so that rounding on air cannot wrap


@micropython.viper
def _unweigh_line(cloud: ptr32, pairs: ptr32, count: int, residual: int, by_u: int, by_v: int) -> object:
    """Take out the cost that the Kalman update already holds. Arguments are in 256ths of a deviation."""
    for i in range(count):
        moved = (by_u * (pairs[i] - _PAIR_ZERO) + by_v * (pairs[count + i] - _PAIR_ZERO)) >> _DEVIATION_BITS
        cloud[_COSTS * count + i] += _MAX_COST - int(misfit(residual - moved, _DEVIATION))
    return None


@micropython.viper
def _weigh_silence(cloud: ptr32, count: int, x: int, y: int, reach: int, cost: int) -> object:
    for i in range(count):
        if int(hypot(cloud[i] - x, cloud[count + i] - y)) < reach:
            cloud[_COSTS * count + i] += cost
    return None


@micropython.viper
def _weigh_area(cloud: ptr32, count: int, area: ptr32, cost: int) -> object:
    """Targets are mostly among the nodes, which settles what weak or mirrored readings leave open."""
    for i in range(count):
        x = cloud[i] >> _FINE_BITS
        y = cloud[count + i] >> _FINE_BITS
        if x < area[0] or y < area[1] or x > area[2] or y > area[3]:
            cloud[_COSTS * count + i] += cost
    return None


@micropython.viper
def _tally(cloud: ptr32, count: int, keep: int, limit: int) -> int:
    """Move the costs, limited, onto `keep` (0 or 1) times the run of weights; return the cheapest sample."""
    start = _WEIGHTS * count
    best = start
    for i in range(start, start + count):
        cost = cloud[i - count]
        cloud[i - count] = 0
        cloud[i] = keep * cloud[i] + (cost if cost < limit else limit)
        if cloud[i] < cloud[best]:
            best = i
    return best - start


def _axis_sigma(belief: Gaussian) -> int:
    return (abs(belief.columns[0][0]) + abs(belief.columns[1][1])) >> 1


class Reading:
    """What a node sensed. `distance` is negative where it listened and heard nothing."""

    def __init__(self, sender: "Neighbour", sensor: "Sensor", distance: int, bearing: int) -> None:
        self.sender = sender
        self.sensor = sensor
        self.x = sender.x << FINE_BITS
        self.y = sender.y << FINE_BITS
        self.distance = distance << FINE_BITS
        self.bearing = bearing
        self.inflation = _NO_INFLATION  # 16ths by which its deviations are scaled
        self.is_hit = False  # whether it is within the gate, and so used

    def prepare(self) -> None:
        """Make room for what an update finds, which must not allocate. Dozens may be waiting without it."""
        self.fits_rival = False  # whether it is within the gate of the place that the search found
        self.residual = 0  # of its sharper part, in 16ths of a deviation
        self.redundancy = 0  # the 256ths of that part's variance that the fit leaves


class IteratedKalman:
    def __init__(self, settings: "Settings") -> None:
        self.settings = settings
        self.area = array("i", settings.area)
        self.samples = Samples.in_rings(settings.samples)
        self._prior = Gaussian()
        self._rival = Gaussian()
        self.x = self.y = self.place_sigma = 0  # where readings are linearised, and how vague that place is
        self.cos = self.sin = self.innovation = self.sigma = 0  # the line that `_linearise` last found

    def gate(self, belief: Gaussian, reading: Reading) -> bool:
        """Whether a reading's innovation is small enough for it to be no outlier."""
        self.x, self.y, _, _ = belief.mean
        self.place_sigma = _axis_sigma(belief)
        for part in range(_PARTS):
            if self._linearise(reading, part, belief):
                sigma = hypot(self.sigma, belief.along(self.cos, self.sin))
                if misfit(self.innovation, sigma) > _GATE:
                    return False
        return True

    def update(
        self, belief: Gaussian, readings: "list[Reading]", misfit_periods: int, crowded: bool, cusum: int
    ) -> int:
        """Take in gated, prepared readings. Those of the last `misfit_periods` did not fit.

        Signal strength is so vague that the belief can settle on the wrong side of a node, and fit almost as
        well. `cusum`, unless 0, is Page's sum of the evidence for another place; its new value is returned.
        """
        self._prior.copy(belief)
        self.x, self.y, _, _ = belief.mean
        cost = self._iterate(belief, readings, False)
        threshold = (_MANOEUVRE_COST * (_CROWD_FACTOR if crowded else 1)) >> misfit_periods
        may_have_turned = cost > threshold + _READING_COST * len(readings) or misfit_periods > 1
        if readings and (may_have_turned or cusum):
            x = self.x
            y = self.y
            place_sigma = self.place_sigma
            gain = cost - self._fit_rival(readings, misfit_periods if may_have_turned else _WIDEST_SEARCH)
            if cusum:
                cusum = max(0, cusum + min(gain, _CUSUM_MOST_GAIN) - _CUSUM_DRIFT)
            if (may_have_turned and gain > threshold) or cusum > _CUSUM_THRESHOLD:
                cusum = 0
                belief.copy(self._rival)
                for reading in readings:
                    reading.is_hit = reading.fits_rival
            else:
                self.x = x
                self.y = y
                self.place_sigma = place_sigma
        self._correct(belief, readings)
        return cusum

    def confine(self, belief: Gaussian) -> None:
        """Keep the mean to the places and speeds that a target can have."""
        settings = self.settings
        mean = belief.mean
        top_speed = settings.max_speed * _SPEED_LIMIT
        for axis in range(2):
            position = mean[axis]
            speed = mean[axis + 2]
            inside = max(
                settings.field[axis] << FINE_BITS, min(position, settings.field[axis + 2] << FINE_BITS)
            )
            # An estimate that strays from the field by no more than its own uncertainty is brought back.
            if 0 < abs(inside - position) < 2 * belief.spread():
                speed += (inside - position) >> 1
                position = inside
            mean[axis] = max(0, min(position, (1 << (settings.position_bits + FINE_BITS)) - _EDGE_MARGIN))
            mean[axis + 2] = max(-top_speed, min(speed, top_speed))

    def _linearise(self, reading: Reading, part: int, belief: Gaussian) -> bool:
        """Take a part of a reading as a line near (x, y). False if it has no such part."""
        sensor = reading.sensor
        if reading.distance < 0 or not (sensor.bearing_sigma if part == _BEARING else sensor.form):
            return False
        dx = self.x - reading.x
        dy = self.y - reading.y
        distance = hypot(dx, dy) + 1
        typical = hypot(distance, self.place_sigma)
        if part == _BEARING:
            cos = sine(reading.bearing + _HALF_TURN)
            sin = cosine(reading.bearing)
            sigma = muldiv(typical, sensor.bearing_sigma, _ONE)
            # The line runs on behind the sensor, but the bearing does not.
            is_behind = times(dx, sin) - times(dy, cos) < -_BEHIND_SIGMAS * self.place_sigma
            measured = distance >> 1 if is_behind else 0
        else:
            cos = muldiv(dx, _ONE, distance)
            sin = muldiv(dy, _ONE, distance)
            sigma = sensor.line_sigma(reading.distance >> FINE_BITS, typical >> FINE_BITS)
            measured = sensor.line_distance(reading.distance, distance)
        self.cos = cos
        self.sin = sin
        self.sigma = ((sigma * reading.inflation) >> _INFLATION_BITS) + _ROUNDING_SIGMA
        x, y, _, _ = belief.mean
        self.innovation = measured - times(x - reading.x, cos) - times(y - reading.y, sin)
        return True

    def _iterate(self, belief: Gaussian, readings: "list[Reading]", is_rival: bool) -> int:
        """Make `belief` the prior updated by the readings within its gate; return the cost of all."""
        outlier_cost = fit_cost = 0
        nearest = _FAR
        for reading in readings:
            if reading.fits_rival if is_rival else reading.is_hit:
                nearest = min(nearest, hypot(self.x - reading.x, self.y - reading.y))
            elif reading.distance >= 0:
                outlier_cost += _GATE
        for iteration in range(_ITERATIONS):
            self.place_sigma = _axis_sigma(belief)
            belief.copy(self._prior)
            fit_cost = 0
            for reading in readings:
                is_used = reading.fits_rival if is_rival else reading.is_hit
                for part in range(_PARTS):
                    if is_used and self._linearise(reading, part, belief):
                        expected = belief.observe(self.cos, self.sin, self.innovation, self.sigma)
                        fit_cost += misfit(self.innovation, expected)
            dx = belief.mean[0] - self.x
            dy = belief.mean[1] - self.y
            if iteration == _ITERATIONS - 1 or hypot(dx, dy) < (nearest >> _SETTLED_BITS):
                break
            # After the first step, half steps keep it from swinging.
            self.x += dx >> 1 if iteration else dx
            self.y += dy >> 1 if iteration else dy
        return outlier_cost + fit_cost

    def _fit_rival(self, readings: "list[Reading]", misfit_periods: int) -> int:
        """Update as if the target had manoeuvred, with process noise to match; return the cost."""
        prior = self._prior
        rival = self._rival
        speed_change = self.settings.max_speed << (FINE_BITS - 1)
        if prior.spread() < _MAX_SPREAD:
            for axis in range(2):
                prior.widen(axis, (speed_change * _TURN_TRAVEL) >> _EIGHTH_BITS, speed_change)
                prior.widen(axis, min((speed_change << (2 * misfit_periods)) >> 2, _MAX_JUMP), 0)
        sigma = self._search(readings) + _LEAST_SEARCH_SIGMA
        rival.reset(self.x >> FINE_BITS, self.y >> FINE_BITS, sigma >> FINE_BITS, 0)
        for reading in readings:
            reading.fits_rival = reading.distance >= 0 and self.gate(rival, reading)
        return self._iterate(rival, readings, True)

    def _search(self, readings: "list[Reading]") -> int:
        """Move (x, y) to the best sample, narrow the samples, and repeat. Returns their last size."""
        cloud = self.samples.cloud
        count = self.samples.count
        self.x = prior_x = self._prior.mean[0]
        self.y = prior_y = self._prior.mean[1]
        size = prior_sigma = (self._prior.spread() * _FIRST_STEP) >> _EIGHTH_BITS
        while size > (prior_sigma >> _LAST_STEP_BITS):
            self.samples.place(self.x, self.y, size, 0, size)
            weigh_range(cloud, count, prior_x, prior_y, 0, prior_sigma)
            _weigh_area(cloud, count, self.area, _SILENCE_COST)
            best = _tally(cloud, count, 0, _MAX_COST)
            for reading in readings:
                for part in range(_PARTS):
                    self._weigh(reading, part, size >> 1)
                best = _tally(cloud, count, 1, _GATE)
            self.x = cloud[best]
            self.y = cloud[count + best]
            size = (size * _NARROWING) >> _EIGHTH_BITS
        return size

    def _weigh(self, reading: Reading, part: int, slack: int) -> None:
        """Add a part's true cost to the samples, with its deviation widened by the length `slack`."""
        cloud = self.samples.cloud
        count = self.samples.count
        sensor = reading.sensor
        if reading.distance < 0:
            if part == _LEVEL:
                cost = (_SILENCE_COST * sensor.detection) >> _DETECTION_BITS
                _weigh_silence(cloud, count, reading.x, reading.y, (sensor.reach << FINE_BITS) - slack, cost)
        elif part == _LEVEL:
            sigma = sensor.sigma(reading.distance >> FINE_BITS) * reading.inflation + _ROUNDING_SIGMA
            sensor.weigh(cloud, count, reading.x, reading.y, reading.distance, hypot(sigma, slack))
        elif sensor.bearing_sigma:
            slack += _ROUNDING_SIGMA
            slack_angle = muldiv(slack, _ONE, hypot(self.x - reading.x, self.y - reading.y) + slack)
            sigma = hypot((sensor.bearing_sigma * reading.inflation) >> _INFLATION_BITS, slack_angle)
            weigh_bearing(cloud, count, reading.x, reading.y, reading.bearing, sigma)

    def _correct(self, belief: Gaussian, readings: "list[Reading]") -> None:
        """Weigh samples of the belief by what its lines left out, and give it their moments."""
        samples = self.samples
        cloud = samples.cloud
        count = samples.count
        first, second, _, _ = belief.columns
        samples.place(belief.mean[0], belief.mean[1], first[0], first[1], second[1])
        for reading in readings:
            if reading.distance < 0:
                self._weigh(reading, _LEVEL, 0)
            elif reading.is_hit:
                self._weigh_curve(belief, reading)
        _weigh_area(cloud, count, self.area, _OUTSIDE_COST)
        total = to_weights(cloud, count)
        # Weight on under a quarter of the samples says more about them than about the target: temper it.
        while total < (FULL_WEIGHT * count) >> 2:
            for i in range(_COSTS * count, _WEIGHTS * count):
                cloud[i] >>= 1
            total = to_weights(cloud, count)
        samples.reshape(belief, total, _VARIANCE_FLOOR)

    def _weigh_curve(self, belief: Gaussian, reading: Reading) -> None:
        """Put a hit's true cost in place of its line's, and note its residual."""
        samples = self.samples
        sharpest = _VAGUEST
        for part in range(_PARTS):
            if not self._linearise(reading, part, belief):
                continue
            sigma = self.sigma
            first, second, _, _ = belief.columns
            belief.along(self.cos, self.sin)  # leaves each column's share in its last row
            residual = muldiv(self.innovation, _DEVIATION, sigma)
            by_u = muldiv(first[-1], _DEVIATION, sigma)
            by_v = muldiv(second[-1], _DEVIATION, sigma)
            if reading.sensor.has_true_curve:
                _unweigh_line(samples.cloud, samples.pairs, samples.count, residual, by_u, by_v)
                self._weigh(reading, part, 0)
            if sigma < sharpest:
                sharpest = sigma
                reading.residual = residual >> _RESIDUAL_SHIFT
                reading.redundancy = max(0, _DEVIATION - ((by_u * by_u + by_v * by_v) >> _DEVIATION_BITS))

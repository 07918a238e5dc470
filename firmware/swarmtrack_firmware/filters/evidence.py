"""A period's readings, and a hypothesis's fit to them: the iterated Kalman update (Bell and Cathey 1993).

A reading has up to two parts: a level, which puts the target on a ring round its node, and a bearing, which
puts it on a ray. Near a hypothesis each part is taken as a straight line. Units are those of `hypothesis`.
"""

from array import array

from swarmtrack_protocol.bits import clamp
from swarmtrack_protocol.native import const, micropython, ptr32

from ..intmath import exp2, hypot, isqrt, log2, sine
from .hypothesis import along, copy, dot, observe, project, ratio, scaled, spread, times, word

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from collections import namedtuple

    from ..sensor import Sensor
    from .mixture import Mixture
else:
    from swarmtrack_protocol.native import namedtuple

# As in `hypothesis` and `sensor`, for the kernels.
_X = const(0)
_Y = const(1)
_POWER = const(2)
_VX = const(3)
_VY = const(4)
_STATES = const(5)
_COST = const(20)
_RANGE = const(1)
_LOG_RANGE = const(2)
_FINE_BITS = const(4)
_SIGN = const(1 << 29)
_WORD_MASK = const(0x3FFFFFFF)

# A line: its slopes (see `hypothesis`), and then these.
_STATED = const(10)  # the deviation that the site states for the sensor
_SIGMA = const(11)  # that as learnt, with the error of taking a curve as a line
_LINE_BYTES = const(48)

# The table has a row for each reading, which starts with its node's x and y.
_FORM = const(2)  # of its level: see `sensor`. This and the next are 0 for a part that it lacks
_BEARING_SIGMA = const(3)
_DISTANCE = const(4)
_BEARING = const(5)
_AGE = const(6)  # a fraction of the period
_LEVEL_SIGMA = const(7)
_SIGMA_GROWTH = const(8)
_POWER_SIGMA = const(9)
_INFLATION = const(10)  # 16ths
_OUTLIER_COST = const(11)  # of each part
_REACH = const(12)
_DETECTION = const(13)  # a fraction; this and the next are 0 unless it is a silence
_ASSUMED_DETECTION = const(14)
_IS_USED = const(15)  # by the hypothesis that was last fitted
_SHARPNESS = const(16)  # minus the logarithm of the share of its node's disc that it leaves open
_ROW = const(17)
_ROW_BYTES = const(68)

# Scales.
_ONE = const(16384)
_FRACTION_BITS = const(14)
_LOG_ONE = const(3584)
_QUARTER_TURN = const(16384)
_NEPER = const(44)  # a step of `log2`, as a fraction of a natural logarithm
_HALF_NAT = const(185)  # the cost of one deviation
_ROOT_HALF = const(11585)
_SIXTEENTH_BITS = const(4)
_SIXTEENTH_SHIFT = const(10)  # between 16ths and a fraction
_DETECTION_SHIFT = const(6)  # from 256ths to a fraction
# A Gaussian is as high as if it were flat over 2.5 deviations.
_LOG_RING_WIDTH = const(595)  # twice that
_LOG_RAYS = const(3924)  # a turn over that, in 16384ths of a radian
_ROUNDING_SIGMA = const(8)  # half a position unit, the least that any deviation is
_MOST_SIGMA = const(1 << 18)  # twice the longest reach
_MOST_DISTANCE = const(1 << 20)  # eight times the longest reach
_MOST_DEVIATIONS = const(8 * 256)  # beyond any gate
_DEVIATION_SHIFT = const(6)  # from a fraction to the 256ths in which a misfit's square fits
_SQUARE_BITS = const(16)
_SHARPEST_BITS = const(10)  # a rotation's digits let one update narrow a hypothesis a thousandfold

_MOST_OUTLIER_COST = const(2585)  # 7 nats, or 3.7 deviations
_LEAST_OUTLIER_COST = const(1662)  # however many false alarms there are, three deviations are within the gate
_PASSES = const(3)  # what has not settled by then is seldom a hypothesis of weight
_HOPELESS = const(3324)  # 9 nats beyond the limit: more than another pass would win back
_SLIGHT_BITS = const(3)  # an eighth, added in quadrature, makes under 1%
_BEHIND_SIGMAS = const(2)  # a hypothesis so far behind a node is not on its ray, though it may be on the line
_NEAREST_PARTS = const(50)  # of the reach: nearer, a logarithmic law is too steep to linearise
_EDGE_PARTS = const(20)  # of the reach: the deviation of a sensor's true one
_LOGISTIC_SLOPE = const(628)  # 1.7 nats a deviation, with which the logistic is closest to the normal law
_SURE_SIGMAS = const(3)  # within its reach, a reading costs nothing more
_MOST_DETECTION = const(15565)  # 95%, since silence may also be a passing fault
_MOST_ABSORBED = const(14189)  # of its deviation; beyond, a residual mostly shows the filter's own pull

# In place of a residual.
UNTELLING = const(1 << 28)  # a silence, or a reading that the fit has absorbed
OUTLIER = const(1 << 29)


@micropython.viper
def _misfit_cost(deviations: int) -> int:
    deviations >>= _DEVIATION_SHIFT
    if deviations > _MOST_DEVIATIONS or deviations < -_MOST_DEVIATIONS:
        deviations = _MOST_DEVIATIONS
    return (deviations * deviations * _HALF_NAT) >> _SQUARE_BITS


@micropython.viper
def _linearise(line: ptr32, at: ptr32, table: ptr32, row: int, part: int) -> int:
    """Take a part as a line where the hypothesis `at` is, and return the innovation there.

    The hypothesis's spread says how much the curve matters.
    """
    age = table[row + _AGE]
    dx = ((at[_X] - table[row + _X] + _SIGN) & _WORD_MASK) - _SIGN
    dy = ((at[_Y] - table[row + _Y] + _SIGN) & _WORD_MASK) - _SIGN
    if age:
        dx -= int(scaled(at, _VX, age))
        dy -= int(scaled(at, _VY, age))
    dx |= 1  # so that a hypothesis right at the node still has a direction
    distance = int(hypot(dx, dy))
    if part == _BEARING_SIGMA:
        cos = int(sine(table[row + _BEARING] + _QUARTER_TURN))
        sin = int(sine(table[row + _BEARING]))
    else:
        cos = int(ratio(dx, distance))
        sin = int(ratio(dy, distance))
    across = int(along(at, 0 - sin, cos))
    typical = distance if distance < _MOST_DISTANCE else _MOST_DISTANCE
    if across > typical >> _SLIGHT_BITS:
        typical = int(hypot(typical, across))
    measured = table[row + _DISTANCE]
    curve = line[_POWER] = 0
    if part == _BEARING_SIGMA:
        stated = int(times(typical, table[row + _BEARING_SIGMA]))
        if int(dot(dx, dy, cos, sin)) + stated + _BEHIND_SIGMAS * across > 0:
            cos, sin = 0 - sin, cos
            innovation = 0 - int(dot(dx, dy, cos, sin))
        else:  # from behind, the ray's nearest point is the node
            cos = int(ratio(dx, distance))
            sin = int(ratio(dy, distance))
            innovation = 0 - distance
    else:
        innovation = measured - distance
        touch = distance if distance > measured >> 1 else measured >> 1  # where the law's slope is taken
        if table[row + _FORM] == _LOG_RANGE:
            touch = typical = int(hypot(typical, table[row + _REACH] // _NEAREST_PARTS))
            cos = int(ratio(dx, typical))
            sin = int(ratio(dy, typical))
            by_power = int(times(typical, table[row + _POWER_SIGMA]))
            line[_POWER] = 0 - by_power
            innovation = int(times(typical, (int(log2(measured)) - int(log2(typical))) * _NEPER))
            innovation += int(scaled(at, _POWER, by_power))
        stated = table[row + _LEVEL_SIGMA]
        if table[row + _SIGMA_GROWTH]:
            growth = (int(log2(touch)) - int(log2(measured))) * table[row + _SIGMA_GROWTH]
            stated = int(exp2(int(log2(stated)) + (growth >> 1)))
        curve = int(
            times(across, (int(ratio(across, typical)) * _ROOT_HALF) >> _FRACTION_BITS)
        )  # second order
    if stated > _MOST_SIGMA:
        stated = _MOST_SIGMA
    line[_X] = cos
    line[_Y] = sin
    line[_VX] = (0 - cos * age) >> _FRACTION_BITS
    line[_VY] = (0 - sin * age) >> _FRACTION_BITS
    line[_STATED] = stated + _ROUNDING_SIGMA
    sigma = ((stated * table[row + _INFLATION]) >> _SIXTEENTH_BITS) + _ROUNDING_SIGMA
    line[_SIGMA] = int(hypot(sigma, curve)) if curve > sigma >> _SLIGHT_BITS else sigma
    return innovation


@micropython.viper
def take_line(hypothesis: ptr32, line: ptr32, innovation: int, sigma: int, stated: int, gate: int) -> int:
    """Update by a line and add its cost. Returns 0 for an outlier, which only costs `gate`."""
    predicted = int(project(hypothesis, line))
    sigma += predicted >> _SHARPEST_BITS
    expected = hypot(sigma, predicted)
    deviations = ratio(innovation, expected)
    cost = int(_misfit_cost(deviations))
    # This term makes wide and narrow hypotheses comparable.
    hypothesis[_COST] += int(log2(expected)) - int(log2(stated)) + (gate if cost > gate else cost)
    if cost > gate:
        return 0
    observe(hypothesis, line, deviations, sigma)
    return 1


@micropython.viper
def _take_reading(hypothesis: ptr32, at: ptr32, line: ptr32, table: ptr32, row: int) -> object:
    table[row + _IS_USED] = 0
    for part in range(_FORM, _BEARING_SIGMA + 1):
        if table[row + part]:
            innovation = int(_linearise(line, at, table, row, part))
            for state in range(_STATES):
                moved = ((hypothesis[state] - at[state] + _SIGN) & _WORD_MASK) - _SIGN
                if moved and line[state]:
                    innovation -= int(times(moved, word(line, state)))
            gate = table[row + _OUTLIER_COST]
            is_used = int(take_line(hypothesis, line, innovation, line[_SIGMA], line[_STATED], gate))
            table[row + _IS_USED] |= is_used
    return None


@micropython.viper
def _reach_cost(hypothesis: ptr32, table: ptr32, end: int, detection: int) -> int:
    """That of silent nodes within reach, by the column `detection`, and of used readings from beyond it."""
    sigma = int(times(spread(hypothesis, _X), _ROOT_HALF))
    x = int(word(hypothesis, _X))
    y = int(word(hypothesis, _Y))
    cost = 0
    for row in range(0, end, _ROW):
        is_used = table[row + _IS_USED] if detection == _DETECTION else 0
        if is_used or table[row + detection]:
            reach = table[row + _REACH]
            beyond = int(hypot(x - table[row + _X], y - table[row + _Y])) - reach
            edge = reach // _EDGE_PARTS + 1
            if beyond + _SURE_SIGMAS * (sigma + edge) > 0 or not is_used:
                against = int(times(ratio(beyond, hypot(sigma, edge)), _LOGISTIC_SLOPE))
                within = int(ratio(_ONE, _ONE + int(exp2(_LOG_ONE + against))))
                detected = int(times(times(within, table[row + detection]), _MOST_DETECTION))
                own = _LOG_ONE - int(log2(within if is_used else _ONE - detected))
                cost += own if own < table[row + _OUTLIER_COST] else table[row + _OUTLIER_COST]
    return cost


@micropython.viper
def _fit(
    hypothesis: ptr32, cell: ptr32, at: ptr32, line: ptr32, table: ptr32, end: int, limit: int
) -> object:
    # More passes over a logarithmic law would lead to the likeliest place, which is far from the mean.
    for attempt in range(_PASSES if end and table[_FORM] != _LOG_RANGE else 1):
        copy(hypothesis, 0, cell, 0)
        for row in range(0, end, _ROW):
            _take_reading(hypothesis, hypothesis if row and not attempt else at, line, table, row)
        if int(word(hypothesis, _COST)) > limit + _HOPELESS:
            return None
        moved_x = int(word(hypothesis, _X)) - int(word(at, _X))
        moved = int(hypot(moved_x, int(word(hypothesis, _Y)) - int(word(at, _Y))))
        size = spread(at, _X)
        # Within half the root of its radius times its deviation, the sharpest ring is straight enough.
        if end and table[_FORM] == _RANGE:
            ring = int(log2(table[_DISTANCE])) + int(log2(table[_LEVEL_SIGMA]))
            if moved + int(size) < int(exp2(ring >> 1)) >> 1:
                break
        fitted = int(spread(hypothesis, _X))
        if attempt and moved << 2 < fitted and fitted > int(times(size, _ROOT_HALF)):
            break
        copy(at, 0, hypothesis, 0)
    hypothesis[_COST] += int(_reach_cost(hypothesis, table, end, _DETECTION))
    return None


@micropython.viper
def _review(best: ptr32, line: ptr32, table: ptr32, row: int) -> int:
    """The studentised residual of a reading's sharper part, as a fraction, or OUTLIER or UNTELLING."""
    residual = sharpest = UNTELLING
    for part in range(_FORM, _BEARING_SIGMA + 1):
        if table[row + part]:
            innovation = _linearise(line, best, table, row, part)
            sigma = line[_SIGMA]
            predicted = int(project(best, line))
            if int(_misfit_cost(ratio(innovation, hypot(sigma, predicted)))) > table[row + _OUTLIER_COST]:
                return OUTLIER
            if sigma < sharpest and predicted < int(times(sigma, _MOST_ABSORBED)):
                sharpest = sigma
                absorbed = ratio(predicted, sigma)
                freedom = isqrt(_ONE * _ONE - int(absorbed) * int(absorbed))
                residual = int(ratio(innovation, times(line[_STATED], freedom)))
    return residual


@micropython.viper
def _sort_in(table: ptr32, row: int) -> int:
    """Work out the last row's sharpness and gate, and move it up to its place. Returns that."""
    sharpness = 1 if table[row + _FORM] or table[row + _BEARING_SIGMA] else 0
    if table[row + _LEVEL_SIGMA] > _MOST_SIGMA:
        table[row + _LEVEL_SIGMA] = _MOST_SIGMA
    if table[row + _FORM]:
        ring = int(log2(table[row + _DISTANCE])) + int(log2(table[row + _LEVEL_SIGMA])) + _LOG_RING_WIDTH
        share = 2 * int(log2(table[row + _REACH])) - ring
        sharpness += share if share > 0 else 0
    if table[row + _BEARING_SIGMA]:
        share = _LOG_RAYS - int(log2(table[row + _BEARING_SIGMA]))
        sharpness += share if share > 0 else 0
    table[row + _SHARPNESS] = sharpness
    gate = table[row + _OUTLIER_COST] + sharpness
    table[row + _OUTLIER_COST] = int(clamp(gate, _LEAST_OUTLIER_COST, _MOST_OUTLIER_COST))
    while row and table[row - _ROW + _SHARPNESS] < sharpness:
        for entry in range(row - _ROW, row):
            value = table[entry]
            table[entry] = table[entry + _ROW]
            table[entry + _ROW] = value
        row -= _ROW
    return row


# What a node sensed: see `Answer`. A leader holds dozens, and a tuple is the smallest record.
Reading = namedtuple("Reading", ("sender", "distance", "bearing", "age", "doublings"))


class Evidence:
    """Readings as the kernels' table. The sharpest, the *anchor*, comes first, and silences last."""

    def __init__(self, readings: "list[Reading]", sensors: "list[Sensor]", inflation: int) -> None:
        """`inflation` is the 16ths by which to scale the sensors' deviations."""
        self.parts = 0  # that were heard
        self.false_alarm_cost = 0  # of the readings, were they all false alarms
        self.sensors = sensors
        self.readings = []  # type: list[Reading]
        self.line = array("i", bytes(_LINE_BYTES))
        table = self._table = array("i", bytes(_ROW_BYTES * len(readings)))
        end = 0
        for reading in readings:
            sender, distance, bearing, age, doublings = reading
            sensor = sensors[sender.sensor]
            table[end + _X] = sender.x << _FINE_BITS
            table[end + _Y] = sender.y << _FINE_BITS
            table[end + _REACH] = sensor.reach << _FINE_BITS
            table[end + _OUTLIER_COST] = sensor.false_alarm_cost
            parts = 0
            if distance < 0:
                table[end + _DETECTION] = sensor.detection << _DETECTION_SHIFT
                table[end + _ASSUMED_DETECTION] = sensor.assumed_detection << _DETECTION_SHIFT
            else:
                table[end + _AGE] = age << _SIXTEENTH_SHIFT
                table[end + _INFLATION] = inflation << doublings
                if sensor.form:
                    parts += 1
                    table[end + _FORM] = sensor.form
                    table[end + _DISTANCE] = distance << _FINE_BITS or 1
                    table[end + _LEVEL_SIGMA] = sensor.sigma(distance) << _FINE_BITS
                    table[end + _SIGMA_GROWTH] = sensor.sigma_growth
                    table[end + _POWER_SIGMA] = sensor.power_sigma
                if sensor.bearing_sigma:
                    parts += 1
                    table[end + _BEARING_SIGMA] = sensor.bearing_sigma
                    table[end + _BEARING] = bearing
            row = _sort_in(table, end)
            end += _ROW
            self.readings.insert(row // _ROW, reading)
            self.parts += parts
            cost = table[row + _SHARPNESS] + sensor.false_alarm_cost
            self.false_alarm_cost += clamp(cost, 0, parts * _MOST_OUTLIER_COST)

    def fit(self, hypothesis: "array[int]", cell: "array[int]", seed: "array[int]", limit: int) -> None:
        """Make `hypothesis` the cell given the readings, first linearised at `seed`, which it overwrites.

        A cost above `limit` need not be exact.
        """
        _fit(hypothesis, cell, seed, self.line, self._table, len(self._table), limit)

    def silence_cost(self, mixture: "Mixture") -> int:
        """The least that the silent nodes cost a hypothesis, even if their site leaves `detection` unset."""
        if not self.readings or self.readings[-1].distance >= 0:
            return 0
        least = OUTLIER
        for hypothesis in mixture.hypotheses[: mixture.count]:
            least = min(least, _reach_cost(hypothesis, self._table, len(self._table), _ASSUMED_DETECTION))
        return least

    def review(self, best: "array[int]") -> "list[int]":
        """Each reading's residual in 16ths of a deviation, or OUTLIER, or UNTELLING."""
        residuals = []  # type: list[int]
        row = 0
        for reading in self.readings:
            residual = _review(best, self.line, self._table, row)
            residuals.append(
                residual >> (_SIXTEENTH_SHIFT + reading.doublings) if residual < UNTELLING else residual
            )
            row += _ROW
        return residuals

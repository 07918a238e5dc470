"""A hypothesis: a cost, and a Gaussian over (x, y, power, vx, vy), in one array. These kernels work on it.

The covariance is kept as its lower Cholesky factor (a square-root Kalman filter; Kaminski, Bryson and Schmidt
1971). That spans half the digits, which is what fits it in 31 bits, and it cannot turn indefinite. Every
change to it is made of plane rotations, which leave no negative entry on its diagonal.

Lengths are in 16ths of a position unit, and speeds in those a period; an entry of the factor stays under
2**22. Power is a tag's own, in 16384ths of the deviation among tags. A cost is minus the binary logarithm of
a weight, in 256ths, as `log2` gives it. A fraction is in 16384ths. No kernel allocates.

Calls are most of what a kernel costs, so the hottest loops write `word`, `times` and `hypot` out.
"""

from array import array

from swarmtrack_protocol.native import const, micropython, ptr32

from ..intmath import exp2, hypot, isqrt, log2

FINE_BITS = const(4)

# The array: the mean, the factor row by row, the cost, and a spare column as working space.
X = const(0)
Y = const(1)
POWER = const(2)
VX = const(3)
VY = const(4)
_STATES = const(5)
XX = const(5)
YX = const(6)
YY = const(7)
_POWER_ROW = const(8)
_VX_DIAGONAL = const(14)
_VY_DIAGONAL = const(19)
COST = const(20)
ROW = const(21)  # all that is worth storing
_SPARE = const(21)
_WORDS = const(26)

# A line is a measurement of the state: its slope by each state, then by each column of the factor.
_BY_COLUMN = const(5)

_ONE = const(16384)
_FRACTION_BITS = const(14)
_LOG_ONE = const(3584)
_SIGN = const(1 << 29)
_WORD_MASK = const(0x3FFFFFFF)
# A product with a fraction is made in two parts, the value's low byte and the rest, to stay within 31 bits.
_LOW_BITS = const(8)
_LOW_MASK = const(255)
_REST_BITS = const(6)
_HALF = const(32)  # rounds the shift by _REST_BITS
_MOST_DIVISOR = const(32767)  # under which a remainder still fits as a fraction
_MOST_RATIO = const(200)  # whose product with a low byte fits
# A rotation's two entries are scaled into this span: enough digits for its angle, and none too many.
_LEAST_SCALED = const(4096)
_MOST_SCALED = const(16383)
_MOST_SQUARED = const(8191)  # nine such squares fit
_ROUGH_BITS = const(7)  # of a fraction, with which a product needs no parts
_ROOT_TWELFTH = const(4730)  # of position's variance q/3, what the q/4 shared with speed leaves


def new_hypothesis() -> "array[int]":
    return array("i", [0] * _WORDS)


@micropython.viper
def word(values: ptr32, index: int) -> int:
    """An entry with its sign, which a kernel on a 64-bit interpreter would not load."""
    return ((values[index] + _SIGN) & _WORD_MASK) - _SIGN


@micropython.viper
def times(value: int, fraction: int) -> int:
    """value * fraction / 16384, rounded, where that is under 2**23."""
    low = ((value & _LOW_MASK) * fraction) >> _LOW_BITS
    return ((value >> _LOW_BITS) * fraction + low + _HALF) >> _REST_BITS


@micropython.viper
def scaled(values: ptr32, index: int, fraction: int) -> int:
    """`word`, then `times`."""
    value = ((values[index] + _SIGN) & _WORD_MASK) - _SIGN
    low = ((value & _LOW_MASK) * fraction) >> _LOW_BITS
    return ((value >> _LOW_BITS) * fraction + low + _HALF) >> _REST_BITS


@micropython.viper
def dot(x: int, y: int, cos: int, sin: int) -> int:
    """The part of (x, y) in a direction, which two fractions give."""
    low = ((x & _LOW_MASK) * cos + (y & _LOW_MASK) * sin) >> _LOW_BITS
    return ((x >> _LOW_BITS) * cos + (y >> _LOW_BITS) * sin + low + _HALF) >> _REST_BITS


@micropython.viper
def ratio(value: int, divisor: int) -> int:
    """value / divisor as a fraction, for a positive divisor. It stops at 200."""
    while divisor > _MOST_DIVISOR:
        value >>= 1
        divisor >>= 1
    whole = value // divisor
    if whole > _MOST_RATIO or whole < -_MOST_RATIO:
        return _MOST_RATIO * _ONE if whole > 0 else -_MOST_RATIO * _ONE
    return whole * _ONE + ((value - whole * divisor) << _FRACTION_BITS) // divisor


@micropython.viper
def copy(target: ptr32, to: int, source: ptr32, start: int) -> object:
    """A hypothesis, or a row of a longer array."""
    for index in range(ROW):
        target[to + index] = source[start + index]
    return None


@micropython.viper
def restart(hypothesis: ptr32, x: int, y: int, sigma: int, speed_sigma: int) -> object:
    """Forget all but the power, and stand about (x, y)."""
    power_sigma = int(_length(hypothesis, _POWER_ROW, _POWER_ROW + POWER + 1))
    for entry in range(VX, COST):
        hypothesis[entry] = 0
    hypothesis[X] = x
    hypothesis[Y] = y
    hypothesis[XX] = hypothesis[YY] = sigma
    hypothesis[_POWER_ROW + POWER] = power_sigma
    hypothesis[_VX_DIAGONAL] = hypothesis[_VY_DIAGONAL] = speed_sigma
    return None


@micropython.viper
def _length(values: ptr32, start: int, end: int) -> int:
    shift = total = 0
    for index in range(start, end):
        value = (((values[index] + _SIGN) & _WORD_MASK) - _SIGN) >> shift
        while value > _MOST_SQUARED or value < -_MOST_SQUARED:
            value >>= 1
            total >>= 2
            shift += 1
        total += value * value
    return int(isqrt(total)) << shift


@micropython.viper
def spread(hypothesis: ptr32, row: int) -> int:
    """The root of the summed variances of x and y if `row` is X, or of vx and vy if it is VX."""
    start = XX + ((row * (row + 1)) >> 1)
    return int(_length(hypothesis, start, start + row + 1 + row + 2))


@micropython.viper
def along(hypothesis: ptr32, cos: int, sin: int) -> int:
    """The deviation of position in a direction, within a tenth."""
    sin >>= _ROUGH_BITS
    a = hypothesis[XX] * (cos >> _ROUGH_BITS) + (((hypothesis[YX] + _SIGN) & _WORD_MASK) - _SIGN) * sin
    a = (0 - a if a < 0 else a) >> _ROUGH_BITS
    b = (hypothesis[YY] * (0 - sin if sin < 0 else sin)) >> _ROUGH_BITS
    return a + ((3 * b) >> 3) if a > b else b + ((3 * a) >> 3)


@micropython.viper
def _rotate(hypothesis: ptr32, column: int, a: int, b: int) -> int:
    """The Givens rotation of a column and the spare one that turns entries (a, b) into (r, 0). Returns r."""
    shift = 0
    size = (0 - a if a < 0 else a) | (0 - b if b < 0 else b)
    while size > _MOST_SCALED:
        a >>= 1
        b >>= 1
        size >>= 1
        shift += 1
    while size < _LEAST_SCALED:
        a <<= 2
        b <<= 2
        size <<= 2
        shift -= 2
    square = a * a + b * b
    size = (size + square // size + 1) >> 1  # Newton's steps to the root
    size = (size + square // size + 1) >> 1
    size = (size + square // size + 1) >> 1
    cos = (a << _FRACTION_BITS) // size
    sin = (b << _FRACTION_BITS) // size
    entry = XX + column + ((column * (column + 1)) >> 1)
    for row in range(column, _STATES):
        a = ((hypothesis[entry] + _SIGN) & _WORD_MASK) - _SIGN
        b = ((hypothesis[_SPARE + row] + _SIGN) & _WORD_MASK) - _SIGN
        if a or b:
            low = ((a & _LOW_MASK) * cos + (b & _LOW_MASK) * sin) >> _LOW_BITS
            hypothesis[entry] = ((a >> _LOW_BITS) * cos + (b >> _LOW_BITS) * sin + low + _HALF) >> _REST_BITS
            low = ((b & _LOW_MASK) * cos - (a & _LOW_MASK) * sin) >> _LOW_BITS
            b = (b >> _LOW_BITS) * cos - (a >> _LOW_BITS) * sin
            hypothesis[_SPARE + row] = (b + low + _HALF) >> _REST_BITS
        entry += row + 1
    return size << shift if shift >= 0 else ((size >> (-1 - shift)) + 1) >> 1


@micropython.viper
def _absorb(hypothesis: ptr32, end: int) -> object:
    """Rotate the spare column's rows up to `end` into the factor, which leaves them 0."""
    entry = XX
    for row in range(end):
        b = ((hypothesis[_SPARE + row] + _SIGN) & _WORD_MASK) - _SIGN
        if b:
            _rotate(hypothesis, row, ((hypothesis[entry] + _SIGN) & _WORD_MASK) - _SIGN, b)
            hypothesis[_SPARE + row] = 0
        entry += row + 2
    return None


@micropython.viper
def widen(hypothesis: ptr32, row: int, sigma: int) -> object:
    """Add an independent error to one state."""
    hypothesis[_SPARE + row] = sigma
    _absorb(hypothesis, _STATES)
    return None


@micropython.viper
def accelerate(hypothesis: ptr32, sigma: int) -> object:
    """Add a period's white acceleration, which changes each axis's speed by this deviation."""
    for axis in range(2):
        hypothesis[_SPARE + axis] = sigma >> 1
        widen(hypothesis, VX + axis, sigma)
        widen(hypothesis, axis, times(sigma, _ROOT_TWELFTH))
    return None


@micropython.viper
def coast(hypothesis: ptr32) -> object:
    """Move on a period at constant velocity."""
    hypothesis[X] += hypothesis[VX]
    hypothesis[Y] += hypothesis[VY]
    diagonal = XX
    for column in range(_STATES):
        entry = diagonal
        for row in range(column, _STATES):
            hypothesis[_SPARE + row] = hypothesis[entry]
            entry += row + 1
        hypothesis[_SPARE + X] += hypothesis[_SPARE + VX]
        hypothesis[_SPARE + Y] += hypothesis[_SPARE + VY]
        _absorb(hypothesis, column)  # what now lies above the diagonal
        entry = diagonal
        diagonal += column + 2
        for row in range(column, _STATES):
            hypothesis[entry] = hypothesis[_SPARE + row]
            hypothesis[_SPARE + row] = 0
            entry += row + 1
    return None


@micropython.viper
def project(hypothesis: ptr32, line: ptr32) -> int:
    """The deviation of what a line measures. It fills in the line's slopes by column."""
    entry = XX
    for row in range(_STATES):
        line[_BY_COLUMN + row] = 0
        slope = ((line[row] + _SIGN) & _WORD_MASK) - _SIGN
        if slope:
            for column in range(row + 1):
                value = ((hypothesis[entry + column] + _SIGN) & _WORD_MASK) - _SIGN
                low = ((value & _LOW_MASK) * slope) >> _LOW_BITS
                line[_BY_COLUMN + column] += ((value >> _LOW_BITS) * slope + low + _HALF) >> _REST_BITS
        entry += row + 1
    return int(_length(line, _BY_COLUMN, _BY_COLUMN + _STATES))


@micropython.viper
def observe(hypothesis: ptr32, line: ptr32, deviations: int, sigma: int) -> object:
    """The Kalman update by a projected line, whose innovation is this fraction of its expected deviation."""
    for column in range(_STATES - 1, -1, -1):
        slope = ((line[_BY_COLUMN + column] + _SIGN) & _WORD_MASK) - _SIGN
        if slope:
            sigma = int(_rotate(hypothesis, column, sigma, 0 - slope))
    for row in range(_STATES):  # the spare column has become the gain
        gain = ((hypothesis[_SPARE + row] + _SIGN) & _WORD_MASK) - _SIGN
        low = ((gain & _LOW_MASK) * deviations) >> _LOW_BITS
        hypothesis[row] += ((gain >> _LOW_BITS) * deviations + low + _HALF) >> _REST_BITS
        hypothesis[_SPARE + row] = 0
    return None


@micropython.viper
def add_covariance(hypothesis: ptr32, other: ptr32, scale: int) -> object:
    """Add another's, with its deviations times the fraction `scale`."""
    diagonal = XX
    for column in range(_STATES):
        entry = diagonal
        diagonal += column + 2
        for row in range(column, _STATES):
            value = ((other[entry] + _SIGN) & _WORD_MASK) - _SIGN
            low = ((value & _LOW_MASK) * scale) >> _LOW_BITS
            hypothesis[_SPARE + row] = ((value >> _LOW_BITS) * scale + low + _HALF) >> _REST_BITS
            entry += row + 1
        _absorb(hypothesis, _STATES)
    return None


@micropython.viper
def merge(hypothesis: ptr32, other: ptr32) -> object:
    """Take on the weight, mean and covariance of the two together."""
    own_cost = int(word(hypothesis, COST))
    other_cost = int(word(other, COST))
    least = own_cost if own_cost < other_cost else other_cost
    # The roots of the two weights, and then of their shares.
    own_root = exp2(_LOG_ONE - ((own_cost - least) >> 1))
    other_root = exp2(_LOG_ONE - ((other_cost - least) >> 1))
    total_root = hypot(own_root, other_root)
    own_root = ratio(own_root, total_root)
    other_root = ratio(other_root, total_root)
    hypothesis[COST] = least - 2 * (int(log2(total_root)) - _LOG_ONE)
    for entry in range(XX, COST):
        if hypothesis[entry]:
            hypothesis[entry] = int(scaled(hypothesis, entry, own_root))
    add_covariance(hypothesis, other, other_root)
    for row in range(_STATES):
        gap = times(((other[row] - hypothesis[row] + _SIGN) & _WORD_MASK) - _SIGN, other_root)
        hypothesis[row] += int(times(gap, other_root))
        hypothesis[_SPARE + row] = int(times(gap, own_root))
    _absorb(hypothesis, _STATES)
    return None

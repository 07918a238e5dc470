"""A Gaussian over (x, y, vx, vy), kept as its mean and the lower Cholesky factor of its covariance.

The factor spans half the covariance's digits, which is what fits it in 31 bits, and it cannot turn
indefinite. Every change is made of plane rotations. Values are in 16ths of a position unit, and of one a
period; an entry of the factor stays under 2**21. Nothing here allocates.

Since the factor is triangular, position is the mean plus the first two columns times a standard normal pair.
Learning about position changes only that pair, and velocity follows in closed form: see `reshape`.
"""

from swarmtrack_protocol.native import const

from ..intmath import hypot

FINE_BITS = const(4)

_SIZE = const(4)  # x, y, vx, vy
_SPARE = const(4)  # a fifth row of the first two columns, as working space
_ROWS = const(5)
_FRACTION_BITS = const(14)
# A product with a fraction is made in two parts, the value's low byte and the rest, to stay within 31 bits.
_LOW_BITS = const(8)
_LOW_MASK = const(255)
_REST_BITS = const(6)
_HALF = const(32)  # rounds the shift by _REST_BITS
# A rotation's two entries are scaled into this span: enough digits for its angle, and none too many.
_LEAST_SCALED = const(4096)
_MOST_SCALED = const(16383)
_MOST_DIVISOR = const(32767)  # under which a remainder still fits as a fraction
_MOST_SIGMAS = const(255)  # of an innovation, so that its product with the gain fits
_NOISE_SHIFT = const(4)  # from the 256ths of `Settings.push` to 16ths
_NOISE_ROUNDING = const(15)  # upwards, so that some noise is always added
_ROOT_TWELFTH = const(4730)  # 16384ths: of position's variance q/3, what the q/4 shared with speed leaves


def times(value: int, fraction: int) -> int:
    """value * fraction / 16384, rounded, for a value under 2**22 and a fraction under 4."""
    low = ((value & _LOW_MASK) * fraction) >> _LOW_BITS
    return ((value >> _LOW_BITS) * fraction + low + _HALF) >> _REST_BITS


def _rotate(keep: "list[int]", clear: "list[int]", index: int, start: int, end: int) -> None:
    """A Givens rotation of two columns, over rows start to end, so that `clear[index]` becomes 0."""
    a = keep[index]
    b = clear[index]
    if not b:
        return
    size = (-a if a < 0 else a) | (-b if b < 0 else b)
    while size > _MOST_SCALED:
        a >>= 1
        b >>= 1
        size >>= 1
    while size < _LEAST_SCALED:
        a <<= 2
        b <<= 2
        size <<= 2
    size = hypot(a, b)
    cos = (a << _FRACTION_BITS) // size
    sin = (b << _FRACTION_BITS) // size
    for row in range(start, end):
        a = keep[row]
        b = clear[row]
        # As `times`, written out since this is the hottest loop.
        a_low = a & _LOW_MASK
        b_low = b & _LOW_MASK
        a >>= _LOW_BITS
        b >>= _LOW_BITS
        keep[row] = (a * cos + b * sin + ((a_low * cos + b_low * sin) >> _LOW_BITS) + _HALF) >> _REST_BITS
        clear[row] = (b * cos - a * sin + ((b_low * cos - a_low * sin) >> _LOW_BITS) + _HALF) >> _REST_BITS
    clear[index] = 0


class Gaussian:
    def __init__(self) -> None:
        self.mean = [0] * _SIZE
        self.columns = [[0] * _ROWS, [0] * _ROWS, [0] * _SIZE, [0] * _SIZE]
        self.buffer = [0] * _ROWS

    def reset(self, x: int, y: int, sigma: int, speed_sigma: int) -> None:
        """Stand still at (x, y). The arguments are in whole position units."""
        for index in range(_SIZE):
            column = self.columns[index]
            for row in range(_SIZE):
                column[row] = 0
            column[index] = (sigma if index < 2 else speed_sigma) << FINE_BITS
            self.mean[index] = 0
        self.mean[0] = x << FINE_BITS
        self.mean[1] = y << FINE_BITS

    def copy(self, other: "Gaussian") -> None:
        self.assign(other.mean, other.columns)

    def assign(self, mean: "list[int]", columns: "list[list[int]]") -> None:
        for index in range(_SIZE):
            self.mean[index] = mean[index]
            column = self.columns[index]
            source = columns[index]
            for row in range(_SIZE):
                column[row] = source[row]

    def spread(self, index: int = 0) -> int:
        """The root of the summed variances of x and y or, from index 2, of vx and vy."""
        total = 0
        for column in self.columns:
            total = hypot(total, hypot(column[index], column[index + 1]))
        return total

    def predict(self, push: int) -> None:
        """Move on a period at constant velocity. `push`, as in `Settings`, is the process noise."""
        columns = self.columns
        for axis in range(2):
            self.mean[axis] += self.mean[axis + 2]
            for column in columns:
                column[axis] += column[axis + 2]
        for row in range(_SIZE - 1):  # make the factor triangular again
            for index in range(row + 1, _SIZE):
                _rotate(columns[row], columns[index], row, row, _SIZE)
        speed_sigma = (push + _NOISE_ROUNDING) >> _NOISE_SHIFT
        for axis in range(2):
            self.widen(axis, speed_sigma >> 1, speed_sigma)
            self.widen(axis, times(speed_sigma, _ROOT_TWELFTH), 0)

    def widen(self, axis: int, sigma: int, speed_sigma: int) -> None:
        """Add an independent error that moves one axis's position and speed together by these deviations."""
        spare = self.buffer
        spare[axis] = sigma
        spare[axis + 2] = speed_sigma
        other = 1 - axis
        spare[other] = spare[other + 2] = 0
        for row in range(axis, _SIZE):
            _rotate(self.columns[row], spare, row, row, _SIZE)

    def along(self, cos: int, sin: int) -> int:
        """The deviation of position in a direction, given in 16384ths."""
        first = self.columns[0]
        second = self.columns[1]
        first[_SPARE] = times(first[0], cos) + times(first[1], sin)
        second[_SPARE] = times(second[1], sin)
        return hypot(first[_SPARE], second[_SPARE])

    def observe(self, cos: int, sin: int, residual: int, sigma: int) -> int:
        """The Kalman update for a measure of position in a direction, which exceeds the mean's by `residual`.

        That is the innovation. Returns the deviation that it was expected to have.
        """
        self.along(cos, sin)
        gain = self.buffer
        for row in range(_SIZE):
            gain[row] = 0
        gain[_SPARE] = sigma
        _rotate(gain, self.columns[1], _SPARE, 1, _ROWS)
        _rotate(gain, self.columns[0], _SPARE, 0, _ROWS)
        size = gain[_SPARE]
        whole = residual // size
        residual -= whole * size
        while size > _MOST_DIVISOR:
            size >>= 1
            residual >>= 1
        whole = max(-_MOST_SIGMAS, min(whole, _MOST_SIGMAS))
        for row in range(_SIZE):
            self.mean[row] += gain[row] * whole + times(gain[row], (residual << _FRACTION_BITS) // size)
        return gain[_SPARE]

    def reshape(self, x: int, y: int, xx: int, yx: int, yy: int) -> None:
        """Give the standard pair the mean (x, y) and the factor [[xx, 0], [yx, yy]], all in 16384ths."""
        first = self.columns[0]
        second = self.columns[1]
        for row in range(_SIZE):
            self.mean[row] += times(first[row], x) + times(second[row], y)
            first[row] = times(first[row], xx) + times(second[row], yx)
            second[row] = times(second[row], yy)

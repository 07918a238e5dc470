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


def times(value: int, fraction: int) -> int:
    """value * fraction / 16384, rounded, for a value under 2**22 and a fraction under 4."""
    return (value >> 8) * fraction + ((value & 255) * fraction >> 8) + 32 >> 6


def _rotate(keep: "list[int]", clear: "list[int]", index: int, start: int, end: int) -> None:
    """Rotate two columns, over rows start to end, so that `clear[index]` becomes 0."""
    a = keep[index]
    b = clear[index]
    if not b:
        return
    size = (-a if a < 0 else a) | (-b if b < 0 else b)
    while size > 16383:
        a >>= 1
        b >>= 1
        size >>= 1
    while size < 4096:
        a <<= 2
        b <<= 2
        size <<= 2
    size = hypot(a, b)
    cos = (a << 14) // size
    sin = (b << 14) // size
    for row in range(start, end):
        a = keep[row]
        b = clear[row]
        a_low = a & 255
        b_low = b & 255
        a >>= 8
        b >>= 8
        keep[row] = a * cos + b * sin + (a_low * cos + b_low * sin >> 8) + 32 >> 6
        clear[row] = b * cos - a * sin + (b_low * cos - a_low * sin >> 8) + 32 >> 6
    clear[index] = 0


class Gaussian:
    def __init__(self) -> None:
        self.mean = [0] * 4
        self.columns = [[0] * 5 for _ in range(4)]  # the fifth row is working space
        self.buffer = [0] * 5

    def reset(self, x: int, y: int, sigma: int, speed_sigma: int) -> None:
        """Stand still at (x, y). The arguments are in whole position units."""
        for index in range(4):
            column = self.columns[index]
            for row in range(4):
                column[row] = 0
            column[index] = (sigma if index < 2 else speed_sigma) << FINE_BITS
            self.mean[index] = 0
        self.mean[0] = x << FINE_BITS
        self.mean[1] = y << FINE_BITS

    def copy(self, other: "Gaussian") -> None:
        for index in range(4):
            self.mean[index] = other.mean[index]
            column = self.columns[index]
            source = other.columns[index]
            for row in range(4):
                column[row] = source[row]

    def spread(self, index: int = 0) -> int:
        """The root of the summed variances of x and y or, from index 2, of vx and vy."""
        total = 0
        for column in self.columns:
            total = hypot(total, hypot(column[index], column[index + 1]))
        return total

    def predict(self, push: int) -> None:
        """Move on a period under white acceleration; `push` is as in `Settings`."""
        columns = self.columns
        self.mean[0] += self.mean[2]
        self.mean[1] += self.mean[3]
        for column in columns:
            column[0] += column[2]
            column[1] += column[3]
        for row in range(3):
            for index in range(row + 1, 4):
                _rotate(columns[row], columns[index], row, row, 4)
        push = push + 15 >> 8 - FINE_BITS
        for axis in range(2):
            self.widen(axis, push >> 1, push)
            self.widen(axis, times(push, 4730), 0)

    def widen(self, axis: int, sigma: int, speed_sigma: int) -> None:
        """Add an independent error that moves one axis's position and speed together by these deviations."""
        spare = self.buffer
        spare[axis] = sigma
        spare[axis + 2] = speed_sigma
        spare[1 - axis] = spare[3 - axis] = 0
        for row in range(axis, 4):
            _rotate(self.columns[row], spare, row, row, 4)

    def along(self, cos: int, sin: int) -> int:
        """The deviation of position in a direction, given in 16384ths."""
        first = self.columns[0]
        second = self.columns[1]
        first[4] = times(first[0], cos) + times(first[1], sin)
        second[4] = times(second[1], sin)
        return hypot(first[4], second[4])

    def observe(self, cos: int, sin: int, residual: int, sigma: int) -> int:
        """The Kalman update for a measure of position in a direction, which exceeds the mean's by `residual`.

        Returns the deviation that the residual was expected to have.
        """
        self.along(cos, sin)
        gain = self.buffer
        gain[0] = gain[1] = gain[2] = gain[3] = 0
        gain[4] = sigma
        _rotate(gain, self.columns[1], 4, 1, 5)
        _rotate(gain, self.columns[0], 4, 0, 5)
        size = gain[4]
        whole = residual // size
        residual -= whole * size
        while size > 32767:
            size >>= 1
            residual >>= 1
        whole = max(-255, min(255, whole))
        for row in range(4):
            self.mean[row] += gain[row] * whole + times(gain[row], (residual << 14) // size)
        return gain[4]

    def reshape(self, x: int, y: int, xx: int, yx: int, yy: int) -> None:
        """Give the standard pair the mean (x, y) and the factor [[xx, 0], [yx, yy]], all in 16384ths."""
        first = self.columns[0]
        second = self.columns[1]
        for row in range(4):
            self.mean[row] += times(first[row], x) + times(second[row], y)
            first[row] = times(first[row], xx) + times(second[row], yx)
            second[row] = times(second[row], yy)

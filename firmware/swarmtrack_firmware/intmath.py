"""Integer stand-ins for `math` and `random`, none of which passes 31 bits."""

from array import array

from swarmtrack_protocol.native import const, micropython

MULTIPLIER = const(32730)  # a step of `Random` is: state = MULTIPLIER * (state & 32767) + (state >> 15)


@micropython.viper
def isqrt(value: int) -> int:
    """The square root, rounded down."""
    root = 1
    while (value >> 1) > root * root and root < 16384:
        root <<= 1
    root <<= 1
    while root and root > value // root:
        root = (root + value // root) >> 1
    return root


@micropython.viper
def hypot(x: int, y: int) -> int:
    """The length of a vector shorter than 2**30, within one unit or one part in 4,000."""
    if x < 0:
        x = 0 - x
    if y < 0:
        y = 0 - y
    shift = 0
    while (x | y) > 16383:
        x >>= 1
        y >>= 1
        shift += 1
    square = x * x + y * y
    root = x + ((3 * y) >> 3) if x > y else y + ((3 * x) >> 3)
    if root:
        root = (root + square // root + 1) >> 1
        root = (root + square // root + 1) >> 1
    return root << shift


def muldiv(a: int, b: int, divisor: int) -> int:
    """a * b / divisor to about 14 bits, for a positive divisor and a result that fits."""
    shift = 0
    while abs(a) > 0x3FFFFFFF // (abs(b) + 1):
        if abs(a) > abs(b):
            a >>= 1
        else:
            b >>= 1
        if divisor > 32767:
            divisor >>= 1
        else:
            shift += 1
    a *= b
    fraction = ((a % divisor) << min(shift, 15)) // divisor
    return ((a // divisor) << shift) + (fraction << max(shift - 15, 0))


@micropython.viper
def sine(bearing: int) -> int:
    """16384 times the sine of an angle in 65536ths of a turn, within 4 parts."""
    z = bearing & 32767
    if z > 16384:
        z = 32768 - z
    square = (z * z) >> 14
    # An odd polynomial of the fifth degree, by Horner's rule.
    z = (z * (51463 - ((square * (21048 - ((square * 2353) >> 14))) >> 14)) + 16384) >> 15
    return 0 - z if bearing & 32768 else z


def cosine(bearing: int) -> int:
    return sine(bearing + 16384)


@micropython.viper
def log2(value: int) -> int:
    """256 times the binary logarithm; that of anything under 1 is 0."""
    if value < 1:
        return 0
    whole = 0
    while (value >> whole) > 15:
        whole += 4
    while (value >> whole) > 1:
        whole += 1
    part = (value >> (whole - 10) if whole > 10 else value << (10 - whole)) - 1024
    return (whole << 8) + ((part + ((part * (1024 - part) * 355) >> 20) + 2) >> 2)


@micropython.viper
def exp2(value: int) -> int:
    """The inverse of `log2`, rounded down and at most 2**29."""
    if value < 0:
        return 0
    if value >= 7424:
        return 1 << 29
    part = (value & 255) << 4
    whole = value >> 8
    value = 4096 + part - ((((part * (4096 - part)) >> 12) * 1406) >> 12)
    return value << (whole - 12) if whole > 12 else value >> (12 - whole)


class Random:
    """The node's own generator: multiply-with-carry in base 2**15, with a period of about 2**29."""

    def __init__(self, seed: int) -> None:
        self.state = array("i", (seed % 0x3F000000 + 1,))

    def below(self, limit: int) -> int:
        """A whole number from 0 to limit - 1, to a resolution of 15 bits."""
        state = self.state[0]
        state = self.state[0] = MULTIPLIER * (state & 32767) + (state >> 15)
        state &= 32767
        return (limit >> 15) * state + (((limit & 32767) * state) >> 15)

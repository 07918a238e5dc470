"""The mean and deviation of equally weighted samples."""

from swarmtrack_protocol.fixed_point import find_point
from swarmtrack_protocol.native import micropython, ptr32

from ..intmath import isqrt


@micropython.viper
def measure(values: ptr32, count: int, axes: int, moments: ptr32) -> object:
    """Put each axis's mean and deviation in `moments`, from runs of at most 1,000 values within 2**20."""
    for axis in range(axes):
        start = axis * count
        first = values[start]
        total = count >> 1
        for i in range(start, start + count):
            total += values[i] - first
        mean = first + total // count
        largest = 0
        for i in range(start, start + count):
            largest |= values[i] - mean if values[i] > mean else mean - values[i]
        shift = int(find_point(largest))
        total = 0
        for i in range(start, start + count):
            difference = values[i] - mean if values[i] > mean else mean - values[i]
            difference = difference + (1 << shift >> 1) >> shift
            total += difference * difference if difference < 256 else 65536
        moments[2 * axis] = mean
        moments[2 * axis + 1] = (int(isqrt((total << 4) // count << 4)) << shift) + 8 >> 4
    return None

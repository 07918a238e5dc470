"""Gaussian draws from the node's generator."""

from swarmtrack_protocol.native import const, micropython, ptr32

from ..intmath import MULTIPLIER

NORMAL_ZERO = const(1024)  # a draw is kept as this plus 256 times its value


@micropython.viper
def draw_normals(state: ptr32, draws: ptr32, count: int) -> object:
    """Fill `draws` from `Random.state`. Each is a sum of four uniform numbers, so within 3.5 deviations."""
    multiplier = int(MULTIPLIER)
    value = state[0]
    for i in range(count):
        value = multiplier * (value & 32767) + (value >> 15)
        total = (value & 127) + (value >> 8 & 127)
        value = multiplier * (value & 32767) + (value >> 15)
        total += (value & 127) + (value >> 8 & 127)
        draws[i] = NORMAL_ZERO + ((total - 254) * 887 + 128 >> 8)
    state[0] = value
    return None

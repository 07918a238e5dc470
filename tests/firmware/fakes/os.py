"""The real module, with random bytes that repeat from run to run."""

from uos import *  # noqa: F403
from uos import getenv

_state = [int(getenv("FAKE_SEED") or 1)]


def urandom(size):
    data = bytearray(size)
    for index in range(size):
        _state[0] = (_state[0] + 1) * 48271 % 0x7FFFFFFF
        data[index] = _state[0] >> 11 & 255
    return bytes(data)

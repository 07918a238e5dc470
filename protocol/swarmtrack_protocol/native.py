"""Names that MicroPython's compiler knows by sight, so that CPython can read the same files.

A viper kernel on a 64-bit interpreter loads an array's entries unsigned, so it must restore any sign itself.
"""

from array import array

ptr8 = bytearray


def const(value: int) -> int:
    return value


TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import TypeVar

    ptr32 = array[int]
    Kernel = TypeVar("Kernel")
else:
    ptr32 = array
    try:
        from ucollections import namedtuple  # its only name on a Pycom
    except ImportError:
        from collections import namedtuple  # noqa: F401


class micropython:  # noqa: N801
    @staticmethod
    def viper(function: "Kernel") -> "Kernel":
        return function

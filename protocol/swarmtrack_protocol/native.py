"""Names that MicroPython's compiler knows by sight, so that CPython can read the same files.

An array handed to a viper kernel holds no negative number: a 64-bit interpreter loads it unsigned.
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


class micropython:  # noqa: N801
    @staticmethod
    def viper(function: "Kernel") -> "Kernel":
        return function

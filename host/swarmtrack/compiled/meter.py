"""Stands for `swarmtrack_emulator.meter` in the compiled copy, whose methods cannot be wrapped from outside.

Each metered method there begins with a call of `charge` or `charge_by_size`, given its place in `METERED`.
"""

from collections.abc import Mapping
from typing import Final

from swarmtrack_emulator.meter import EACH, METERED

_SIZES: Final = list(METERED.values())


class Meter:
    def __init__(self, prices: Mapping[str, float]) -> None:
        self.spent = 0.0
        self.prices = [(float(prices[name]), float(prices.get(name + EACH, 0))) for name in METERED]

    def __enter__(self) -> None:
        _COUNTING.append(self)

    def __exit__(self, *_: object) -> None:
        _COUNTING.remove(self)


_COUNTING: Final[list[Meter]] = []


def charge(method: int) -> None:
    for meter in _COUNTING:
        meter.spent += meter.prices[method][0]


def charge_by_size(method: int, arguments: tuple[object, ...]) -> None:
    for meter in _COUNTING:
        size, (price, unit_price) = _SIZES[method], meter.prices[method]
        assert size is not None
        meter.spent += price + unit_price * size(*arguments)

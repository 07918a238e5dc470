"""Between metres and degrees on the host and the integers on a node."""

import math
from dataclasses import dataclass

from ..errors import InputError
from ..site.layout import Layout
from ..site.model import Site

MAX_REACH_UNITS = 8192
MAX_POSITION_BITS = 24
TURN = 65536


@dataclass(frozen=True)
class Units:
    fraction_bits: int
    origin_m: tuple[int, int]
    position_bits: int
    period_s: float

    @classmethod
    def of(cls, site: Site, layout: Layout) -> "Units":
        reach_m = max(sensor.reach_m for sensor in site.sensor_table)
        return cls.spanning(layout.field_m, reach_m, site.period_s)

    @staticmethod
    def spanning(field_m: tuple[float, float, float, float], reach_m: float, period_s: float) -> "Units":
        """The finest scale at which squared distances within a sensor's reach fit a node's integers."""
        margin_m = 2 * reach_m
        x0, y0, x1, y1 = field_m
        extent_m = max(x1 - x0, y1 - y0) + 2 * margin_m + 1
        per_metre = min(MAX_REACH_UNITS / reach_m, ((1 << MAX_POSITION_BITS) - 1) / extent_m)
        if per_metre < 1:
            raise InputError(
                f"sensor.reach_m may be at most {MAX_REACH_UNITS} m, and the field 16,000 km wide"
            )
        fraction_bits = math.floor(math.log2(per_metre))
        origin_m = (math.floor(x0 - margin_m), math.floor(y0 - margin_m))
        return Units(fraction_bits, origin_m, int(extent_m * 2**fraction_bits).bit_length(), float(period_s))

    @property
    def unit_m(self) -> float:
        return 1 / (1 << self.fraction_bits)

    def length(self, metres: float) -> int:
        return round(metres / self.unit_m)

    def speed(self, m_s: float) -> int:
        return self.length(m_s * self.period_s)

    def point(self, x_m: float, y_m: float) -> tuple[int, int]:
        return self.length(x_m - self.origin_m[0]), self.length(y_m - self.origin_m[1])

    def point_m(self, x: float, y: float) -> tuple[float, float]:
        return self.origin_m[0] + x * self.unit_m, self.origin_m[1] + y * self.unit_m


def angle(degrees: float) -> int:
    return round(degrees * TURN / 360) % TURN


def angle_deg(turn_parts: float) -> float:
    return turn_parts * 360 / TURN

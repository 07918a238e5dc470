"""Reads the reports of `estimate`, which no node does."""

from .bits import Reader
from .estimate import ENDED, EstimateCodec
from .native import const

PERIOD_BITS = const(4)

_SCALE_BITS = const(4)
_FACTOR_BITS = const(4)
_SPEED_CODE_BITS = const(5)


class EstimateDecoder(EstimateCodec):
    def get(self, reader: Reader) -> "list[int]":
        """Name, period bits and, unless the track has ended, x, y, xx, yx, yy, speed code, vx, vy, step."""
        get = reader.get
        name = self.get_name(reader)
        period, scale = get(PERIOD_BITS), get(_SCALE_BITS)
        if scale == ENDED:
            return [name, period]
        step = 4 << scale
        bits = max(1, self.position_bits + 2 - scale)
        x, y = get(bits) * step, get(bits) * step
        xx, yx, yy = get(_FACTOR_BITS), reader.get_signed(_FACTOR_BITS + 1), get(_FACTOR_BITS)
        speed = get(_SPEED_CODE_BITS)
        shift = speed >> 1
        bits = max(2, self.speed_bits - shift)
        vx, vy = reader.get_signed(bits) << shift, reader.get_signed(bits) << shift
        half = step >> 1
        return [name, period, x, y, xx * half, yx * half, yy * half, speed, vx, vy, step]

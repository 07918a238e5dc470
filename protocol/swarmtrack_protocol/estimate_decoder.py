"""Reads the reports of `estimate`, which no node does."""

from .bits import Reader, signed
from .estimate import ENDED, EstimateCodec
from .native import const

PERIOD_BITS = const(4)


class EstimateDecoder(EstimateCodec):
    def get(self, reader: Reader) -> "list[int]":
        """Name, period bits and, unless the track has ended, x, y, xx, yx, yy, speed code, vx, vy, step."""
        get = reader.get
        name = self.get_name(reader)
        period, scale = divmod(get(PERIOD_BITS + 4), 16)
        if scale == ENDED:
            return [name, period]
        step = 4 << scale
        bits = max(1, self.position_bits + 2 - scale)
        x, y, fields = get(bits) * step, get(bits) * step, get(18)
        xx, yx, yy, speed = fields >> 14, signed(fields >> 9, 5), fields >> 5 & 15, fields & 31
        shift = speed >> 1
        bits = max(2, self.speed_bits - shift)
        vx, vy = signed(get(bits), bits) << shift, signed(get(bits), bits) << shift
        half = step >> 1
        return [name, period, x, y, xx * half, yx * half, yy * half, speed, vx, vy, step]

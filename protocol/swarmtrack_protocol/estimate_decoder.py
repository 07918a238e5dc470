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
        # Fields are read several at a time, which needs the host's wide integers.
        fields = get(2 * bits + 18)
        x, y = (fields >> bits + 18) * step, (fields >> 18 & (1 << bits) - 1) * step
        xx, yx, yy, speed = fields >> 14 & 15, signed(fields >> 9, 5), fields >> 5 & 15, fields & 31
        shift = speed >> 1
        bits = max(2, self.speed_bits - shift)
        fields = get(2 * bits)
        vx, vy = signed(fields >> bits, bits) << shift, signed(fields, bits) << shift
        half = step >> 1
        return [name, period, x, y, xx * half, yx * half, yy * half, speed, vx, vy, step]

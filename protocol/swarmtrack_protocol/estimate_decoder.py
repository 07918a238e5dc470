"""Reads the reports of `estimate`, which no node does."""

from .bits import Reader
from .estimate import ENDED, EstimateCodec
from .native import const

PERIOD_BITS = const(4)


class EstimateDecoder(EstimateCodec):
    def get(self, reader: Reader) -> "list[int]":
        """Name, period bits and, unless the track has ended, x, y, xx, yx, yy, speed code, vx, vy, step."""
        values = [self.get_name(reader), reader.get(PERIOD_BITS)]
        shift = reader.get(4) + 2
        if shift - 2 == ENDED:
            return values
        step = 1 << shift
        values += [reader.get(max(1, self.position_bits + 4 - shift)) * step for _ in range(2)]
        values += [part * step >> 1 for part in (reader.get(4), reader.get_signed(5), reader.get(4))]
        values.append(reader.get(5))
        shift = values[-1] >> 1
        return (
            values + [reader.get_signed(max(2, self.speed_bits - shift)) << shift for _ in range(2)] + [step]
        )

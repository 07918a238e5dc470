"""Acoustic energy: the variance of a microphone's samples, averaged over the blocks of a window."""

from swarmtrack_protocol.native import const, micropython, ptr32

from .window import WindowDriver

_MAX_LEVEL = const(0x1FFFFFFF)


@micropython.viper
def block_level(samples: ptr32, count: int, factor: int, shift: int) -> int:
    """The sum of squared deviations, times `factor` (below 2**14), shifted right by `shift`.

    Takes up to 256 samples of 22 bits. Loud ones are scaled down first, so that their squares fit.
    """
    total = 0
    for i in range(count):
        total += samples[i]
    mean = (total + (count >> 1)) // count
    spread = 0
    for i in range(count):
        spread |= samples[i] - mean if samples[i] > mean else mean - samples[i]
    scale = 0
    while spread >> scale >= 2047:
        scale += 1
    total = 0
    for i in range(count):
        deviation = samples[i] - mean + (1 << scale >> 1) >> scale
        total += deviation * deviation
    shift -= 2 * scale
    while total >> 15:
        total >>= 1
        shift -= 1
    total *= factor
    while shift < 0 and total < _MAX_LEVEL:
        total <<= 1
        shift += 1
    if shift > 29:
        return 0
    if shift > 0:
        total >>= shift
    return total if total < _MAX_LEVEL else _MAX_LEVEL


class Microphone(WindowDriver):
    blocks = 0
    level = 0

    def add_block(self, samples: ptr32) -> None:
        level = block_level(samples, len(samples), self.config["factor"], self.config["shift"])
        if level:  # a missing microphone reads as a constant
            self.count_frame()
        self.blocks += 1
        self.level += (level - self.level) // self.blocks

    def finish(self) -> None:
        if self.level >= self.config["least_level"]:
            self.push(0, self.level, 0)
        self.blocks = self.level = 0

"""The node's own generator: multiply-with-carry in base 2**15, with a period of about 2**29."""

from array import array

from swarmtrack_protocol.native import const

MULTIPLIER = const(32730)  # a step is: state = MULTIPLIER * (state & 32767) + (state >> 15)


class Random:
    def __init__(self, seed: int) -> None:
        self.state = array("i", (seed % 0x3F000000 + 1,))

    def below(self, limit: int) -> int:
        """A whole number from 0 to limit - 1, to a resolution of 15 bits."""
        state = self.state[0]
        state = self.state[0] = MULTIPLIER * (state & 32767) + (state >> 15)
        state &= 32767
        return (limit >> 15) * state + ((limit & 32767) * state >> 15)

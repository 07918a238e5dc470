"""Keeps a radio's duty cycle, on real boards and emulated ones alike: a token bucket of waiting time.

A packet is paid for with waiting time, at prices that the host sets so that no hour holds more airtime than
the band allows. Credit starts at nothing, so restarting a board earns it none.
"""

from swarmtrack_protocol.native import const

_ELAPSED_MASK = const(0x1FFFFFFF)  # every board's ticks wrap at a multiple of these six days


class DutyLimiter:
    def __init__(self, prices: "dict[str, int]", now_ms: int) -> None:
        self._packet_price_ms = prices["packet_price_ms"]
        self._block_price_ms = prices["block_price_ms"]
        self._block_bits = prices["block_bits"]
        self._extra_bits = prices["extra_bits"]  # that the blocks carry besides the packet's own
        self._burst_ms = prices["burst_ms"]  # the most that can be saved up
        self._credit_ms = 0
        self._credited_at_ms = now_ms

    def blocks(self, size_bytes: int) -> int:
        """Airtime grows by whole blocks of symbols."""
        return (8 * size_bytes + self._extra_bits + self._block_bits - 1) // self._block_bits

    def price_ms(self, size_bytes: int) -> int:
        return self._packet_price_ms + self._block_price_ms * self.blocks(size_bytes)

    def wait_ms(self, size_bytes: int, now_ms: int) -> int:
        """Until the packet may go. One dearer than `burst_ms` goes on credit, from full savings."""
        self._earn(now_ms)
        return max(0, min(self.price_ms(size_bytes), self._burst_ms) - self._credit_ms)

    def pay(self, size_bytes: int, now_ms: int) -> None:
        self._earn(now_ms)
        self._credit_ms -= self.price_ms(size_bytes)

    def refund(self, size_bytes: int) -> None:
        """For a packet that was paid for and did not go."""
        self._credit_ms += self.price_ms(size_bytes)

    def _earn(self, now_ms: int) -> None:
        elapsed_ms = (now_ms - self._credited_at_ms) & _ELAPSED_MASK
        self._credit_ms = min(self._credit_ms + elapsed_ms, self._burst_ms)
        self._credited_at_ms = now_ms

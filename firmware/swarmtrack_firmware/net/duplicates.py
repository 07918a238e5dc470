"""Knowing a report again, when a lost acknowledgement has made it come twice.

A report equal to one of the last two to four periods is a duplicate, so a scheme's reports must differ, for
example by the period's low bits.
"""

from swarmtrack_protocol.native import const, micropython, ptr8

_SPAN_PERIODS = const(2)
_REMEMBERED = const(60)  # reports of one span, which bounds the heap
_DIGEST_BASE = const(257)  # above every byte
_DIGEST_MODULUS = const(4177897)  # times the base, it stays within 31 bits


@micropython.viper
def _digest(payload: ptr8, size: int) -> int:
    digest = 0
    for index in range(size):
        digest = (digest * _DIGEST_BASE + payload[index] + 1) % _DIGEST_MODULUS
    return digest


class Duplicates:
    def __init__(self) -> None:
        # Digests of the reports in the span from `period` on, and in the span before.
        self.period = 0
        self._newest = []  # type: list[int]
        self._older = []  # type: list[int]

    def is_fresh(self, payload: bytes, period: int) -> bool:
        """Whether a report is new; from here on it is not."""
        if abs(period - self.period) >= _SPAN_PERIODS:
            self._older = self._newest if period - self.period < 2 * _SPAN_PERIODS else []
            self._newest = []
            self.period = period
        digest = _digest(payload, len(payload))  # type: ignore[arg-type]
        if digest in self._newest or digest in self._older:
            return False
        self._newest.append(digest)
        if len(self._newest) > _REMEMBERED:
            self._newest.pop(0)
        return True

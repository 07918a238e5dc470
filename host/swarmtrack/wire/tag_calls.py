"""When tag boards call."""

import math

from ..radios.profile import radio_profile
from ..site.model import Site
from .timing import board_times, guard_ms

CALL_BYTES = 8  # a header and a seal
ROOM_PER_CALL = 3  # times what it takes: calls fall at random, so they need room to spare
MAX_SPREAD_SHARE = 3 / 8  # of the period: until then leaders ask, and streams report


def call_ms(site: Site) -> float:
    """What a call takes: finding the channel free, its airtime, and a node's opening it."""
    radio = radio_profile(site)
    return 1000 * (radio.backoff_s + radio.airtime_s(CALL_BYTES)) + board_times(site).packet_ms


def call_spread_ms(site: Site) -> int:
    """Each call falls at random within so long a time, which ends a slot before a period starts."""
    wanted_ms = math.ceil(ROOM_PER_CALL * call_ms(site) * len(site.tag_boards))
    return max(guard_ms(site), min(wanted_ms, int(MAX_SPREAD_SHARE * site.period_ms)))

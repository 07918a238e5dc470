"""How long a packet takes, and how far clocks may differ."""

import math

from ..radios.profile import radio_profile
from ..site.model import Site

SHORT_PACKET_BYTES = 24


def slot_ms(site: Site) -> int:
    profile = radio_profile(site)
    return math.ceil(1000 * (profile.airtime_s(SHORT_PACKET_BYTES) + profile.turnaround_s))


def guard_ms(site: Site) -> int:
    """The clocks' tolerance: a reading up to this long after a period's start belongs to that period."""
    return min(site.period_ms // 8, max(site.period_ms // 32, 3 * slot_ms(site)))

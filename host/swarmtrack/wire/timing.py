"""How long a packet takes, and how far clocks may differ."""

import math

from ..radios.profile import radio_profile
from ..site.model import Site

SHORT_PACKET_BYTES = 24  # a typical question, answer or report, with its header and seal
GUARD_SLOTS = 3  # a clock that is set from packets may be wrong by a few of them
LEAST_GUARD_DIVISOR = 32  # of the period: clocks drift between those packets
MAX_GUARD_DIVISOR = 8  # of the period, so that most of it is left for talking


def slot_ms(site: Site) -> int:
    """The time for a short packet to be sent, heard and acted on."""
    profile = radio_profile(site)
    return math.ceil(1000 * (profile.airtime_s(SHORT_PACKET_BYTES) + profile.turnaround_s))


def guard_ms(site: Site) -> int:
    """The clocks' tolerance: a reading up to this long after a period's start belongs to that period."""
    wanted_ms = max(site.period_ms // LEAST_GUARD_DIVISOR, GUARD_SLOTS * slot_ms(site))
    return min(wanted_ms, site.period_ms // MAX_GUARD_DIVISOR)

"""How long a packet and a board take, and how far clocks may differ."""

import math
from typing import NamedTuple

from ..radios.processors import SLEEP_DRIFT_PPM
from ..radios.profile import radio_profile
from ..site.model import Site
from .costs import Costs

SHORT_PACKET_BYTES = 24  # a typical question, answer or report, with its header and seal
GUARD_SLOTS = 3  # a clock that is set from packets may be wrong by a few of them
LEAST_GUARD_DIVISOR = 32  # of the period: clocks drift between those packets
AMPLE_GUARD_MS = 2000  # however long the period, since waves then come no further apart
MAX_GUARD_DIVISOR = 8  # of the period, so that most of it is left for talking
MAX_BUSY_DIVISOR = 4  # of the period, so that a lost answer leaves time to ask again

# Sharing the channel.
SPREAD_SLOTS_PER_NODE = 8  # so that few beacons collide
MAX_SPREAD_SLOTS = 200  # only a node's neighbours contend with it, however large the site

USUAL_MAX_PACE_MS = 10_000  # so a network forms in minutes, whatever its period
PACES_PER_SPREAD = 8  # on a slow radio: the first waves, 16 paces apart, must not overtake each other
MAX_PACE_MS = 60_000  # ten waves must pass before a board's ticks wrap


class BoardTimes(NamedTuple):
    """How long a site's boards take. Computing times are medians, under the site's scheme."""

    packet_ms: float = 0.0  # to open a packet and ignore it
    relay_ms: float = 0.0  # to take a report and pass it on
    answer_ms: float = 0.0  # to hear a question and answer it
    estimate_ms: float = 0.0  # to make an estimate and report it
    longest_ms: float = 0.0  # the longest handler in the runs that the costs were fitted to
    tick_ms: float = 0.0  # the most that a packet waits for an idle board to notice it
    wake_ms: float = 0.0  # to start the radio
    sleep_drift_ppm: float = 0.0  # the most that a clock errs by while the radio is off; 0 on its crystal


def board_times(site: Site) -> BoardTimes:
    profile, measured = radio_profile(site), site.hardware.times
    if profile.is_ideal:
        return BoardTimes()
    costs = Costs(site)
    drift_ppm = SLEEP_DRIFT_PPM if measured.sleep_drift_ppm is None else measured.sleep_drift_ppm
    return BoardTimes(
        packet_ms=costs.handler_ms("packet"),
        relay_ms=costs.handler_ms("relay"),
        answer_ms=costs.handler_ms("answer"),
        estimate_ms=costs.handler_ms("estimate"),
        longest_ms=costs.handler_ms("longest"),
        tick_ms=profile.receiver.tick_ms,
        wake_ms=1000 * profile.wake_s if measured.wake_ms is None else measured.wake_ms,
        sleep_drift_ppm=drift_ppm if profile.sleeps else 0.0,
    )


def slot_ms(site: Site) -> int:
    """The time for a short packet to be sent, heard and acted on."""
    profile = radio_profile(site)
    on_air_s = profile.backoff_s + profile.airtime_s(SHORT_PACKET_BYTES)
    return math.ceil(1000 * on_air_s + board_times(site).packet_ms)


def notice_ms(site: Site) -> int:
    """The most that an idle board takes to notice a question and have its answer ready."""
    times = board_times(site)
    return math.ceil(times.tick_ms + times.answer_ms)


def reply_ms(site: Site) -> int:
    """What a board allows beside the slots for any reply: the other may first have to finish an estimate.

    A reply ends the wait, so a long one costs time only where a packet is lost.
    """
    busy_ms = min(board_times(site).estimate_ms, site.period_ms // MAX_BUSY_DIVISOR)
    return notice_ms(site) + math.ceil(busy_ms)


def guard_ms(site: Site) -> int:
    """The clocks' tolerance: a reading up to this long after a period's start belongs to that period."""
    drift_ms = min(site.period_ms // LEAST_GUARD_DIVISOR, AMPLE_GUARD_MS)
    wanted_ms = max(drift_ms, GUARD_SLOTS * slot_ms(site))
    return min(wanted_ms, site.period_ms // MAX_GUARD_DIVISOR)


def spread_ms(site: Site, boards: int) -> int:
    """Beacons that one event sets off are spread over so long."""
    return slot_ms(site) * min(MAX_SPREAD_SLOTS, SPREAD_SLOTS_PER_NODE * boards)


def pace_ms(site: Site, boards: int) -> int:
    """The unit of the network's own timeouts: of joining, searching and waves."""
    longest_ms = max(USUAL_MAX_PACE_MS, spread_ms(site, boards) // PACES_PER_SPREAD)
    return min(site.period_ms, longest_ms, MAX_PACE_MS)

"""How fast a site's boards pass an update on: see `swarmtrack_firmware.update`."""

import math
from typing import NamedTuple

from ..radios.profile import radio_profile
from ..site.layout import Layout
from ..site.model import Site
from ..wire.timing import slot_ms

CHUNK_PACKET_BYTES = 224
ADVERT_PACKET_BYTES = 38
# Of the time that a board may send for. The rest is left to tracking.
CHUNK_SHARE = 0.5
ADVERT_SHARE = 0.1
ANSWER_SLOTS = 16  # so that the first of a neighbourhood to answer is mostly heard by the others
ADVERT_ANSWERS = 4
QUIET_ADVERTS = 8  # a lagging neighbour would have spoken several times by then
LEAST_QUIET_MS = 30_000
QUIET_PERIODS = 2  # a tag may be heard only as it calls
REPORT_SLOTS_PER_NODE = 20  # every standing must pass the sink's few neighbours
BATTERY_REPORTS_A_PERIOD = 8  # sleeping relays pass reports on once in a period, from a short queue
CALL_QUIETS = 4
BATTERY_CALL_QUIETS = 16


class Pace(NamedTuple):
    gap_ms: int  # between the chunks that a board sends
    answer_ms: int  # requests and prompt adverts are spread over this long
    advert_ms: int  # Trickle's least interval
    quiet_ms: int  # after so long without news the agent goes, and the radio may sleep
    report_ms: int  # standings are spread over this long
    call_ms: int  # the most between a board's calls for strays


def update_pace(site: Site, layout: Layout) -> Pace:
    radio, slot = radio_profile(site), slot_ms(site)

    def wait_ms(size_bytes: int, share: float) -> int:
        return math.ceil(1000 * radio.airtime_s(size_bytes) / (share * radio.duty_cycle))

    answer_ms = ANSWER_SLOTS * slot
    advert_ms = max(ADVERT_ANSWERS * answer_ms, wait_ms(ADVERT_PACKET_BYTES, ADVERT_SHARE))
    quiet_ms = max(LEAST_QUIET_MS, QUIET_ADVERTS * advert_ms, QUIET_PERIODS * site.period_ms)
    report_ms = REPORT_SLOTS_PER_NODE * slot
    if site.radio.battery_mode:
        report_ms = max(report_ms, site.period_ms // BATTERY_REPORTS_A_PERIOD)
    return Pace(
        gap_ms=wait_ms(CHUNK_PACKET_BYTES, CHUNK_SHARE) + slot,
        answer_ms=answer_ms,
        advert_ms=advert_ms,
        quiet_ms=quiet_ms,
        report_ms=report_ms * len(layout.ids),
        call_ms=quiet_ms * (BATTERY_CALL_QUIETS if site.radio.battery_mode else CALL_QUIETS),
    )

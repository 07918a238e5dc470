"""Whether a period is long enough for the channel, the duty cycle, the processors and the tags' calls."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from swarmtrack_firmware.ports.duty_limiter import DutyLimiter

from ..errors import InputError
from ..provision.node_settings import node_settings
from ..radios.profile import radio_profile
from ..site import Layout, Site
from ..site.model import LEAST_PERIOD_S, MAX_PERIOD_S
from ..wire.tag_calls import MAX_SPREAD_SHARE, call_ms
from ..wire.timing import guard_ms
from .traffic import BEACON_BYTES, Crowd

# tests/benchmarks/bench_pace.py sets these against emulation.
DUTY_MARGIN = 1.1  # for repeats and health reports; a board that runs short drops reports, and repeats more
CHANNEL_SHARE = 0.6  # that packets may fill: beyond it they wait so long that they spoil the tags' calls
STEPS_PER_S = 100  # of an advised period
NO_PERIOD_ADVICE = "No period that this site may have is long enough; it needs fewer tags or a faster radio"


class Load(NamedTuple):
    needed_s: float  # of a period
    part: str  # what it strains
    cause: str


@dataclass(frozen=True)
class Pace:
    heaviest: Load  # at the site's own period
    least_period_s: float | None  # None where no period that the site may have will do

    def fact(self, period_s: float) -> str:
        least_s = self.least_period_s
        return f"{period_s:g} s; " + (
            f"the site needs about {least_s:g} s" if least_s else "no period is long enough"
        )

    def faults(self, period_s: float) -> list[str]:
        load, least_s = self.heaviest, self.least_period_s
        if load.needed_s <= period_s:
            return []
        advice = f"Set period_s to at least {least_s:g}" if least_s else NO_PERIOD_ADVICE
        return [f"the {load.part} cannot sustain a period of {period_s:g} s: {load.cause}. {advice}"]


def find_pace(site: Site, layout: Layout, in_view: int, hops: int) -> Pace:
    """For targets that `in_view` nodes see, at so many hops from the sink."""

    def heaviest(timed: Site) -> Load:
        return max(_loads(timed, Crowd(timed, layout, in_view, hops)))

    # Slots and guards grow with the period, so what one period needs may itself be too short.
    period_s = LEAST_PERIOD_S
    while period_s <= MAX_PERIOD_S:
        timed = site.model_copy(update={"period_s": period_s})
        needed_s = heaviest(timed).needed_s
        if needed_s <= period_s:
            return Pace(heaviest(site), period_s if fits_the_nodes(timed, layout) else None)
        period_s = (math.floor(STEPS_PER_S * needed_s + 1e-6) + 1) / STEPS_PER_S
    return Pace(heaviest(site), None)


def fits_the_nodes(site: Site, layout: Layout) -> bool:
    """Over a long period a fast target moves further than their integers hold."""
    try:
        node_settings(site, layout)
    except InputError:
        return False
    return True


def _loads(site: Site, crowd: Crowd) -> Iterator[Load]:
    radio, traffic = radio_profile(site), crowd.traffic()
    channel_s = sum(radio.backoff_s + radio.airtime_s(size) for size in traffic.on_air) / CHANNEL_SHARE
    yield Load(channel_s, "radio", f"{len(traffic.on_air)} packets a period share the channel")

    calls_s = len(crowd.calls) * call_ms(site) / 1000
    cause = f"the tags' calls take {calls_s:.2g} s, and have {MAX_SPREAD_SHARE:.0%} of the period"
    yield Load(calls_s / MAX_SPREAD_SHARE, "radio", cause)

    for work in traffic.work:
        busy_s = (work.computing_ms + work.waiting_ms + guard_ms(site)) / 1000
        cause = f"{work.board} computes for {work.computing_ms:.0f} ms a period"
        if work.waiting_ms:
            cause += f", and waits {work.waiting_ms:.0f} ms for answers"
        yield Load(busy_s, "processor" if work.computing_ms > work.waiting_ms else "radio", cause)

        if prices := radio.duty_prices():
            price_ms = DutyLimiter(prices, 0).price_ms
            duty_ms = sum(map(price_ms, work.sent)) + traffic.beacons * price_ms(BEACON_BYTES)
            cause = f"{work.board} must keep to a duty cycle of {radio.duty_cycle:.1%}"
            yield Load(DUTY_MARGIN * duty_ms / 1000, "radio", cause)

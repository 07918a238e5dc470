"""Whether every node reaches the sink, and whether the radio can carry a period's packets in a period."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from swarmtrack_firmware.ports.duty_limiter import DutyLimiter
from swarmtrack_protocol.messages.frugal import MAX_QUESTIONS
from swarmtrack_protocol.messages.readings import MAX_READINGS

from ..errors import InputError
from ..radios.profile import radio_profile
from ..schemes import find_scheme
from ..site import Layout, Site
from ..wire.timing import SHORT_PACKET_BYTES, slot_ms

MAX_HOPS = 64
ASKED_NODES = 3  # the answers that a leader needs in a period
ACK_BYTES = 12
SHARED_HOPS = 3  # so many hops before the sink are within earshot of each other


@dataclass(frozen=True)
class Routes:
    """Those with the fewest hops. The nodes choose their own, by energy, and may take more."""

    hops: NDArray[np.int64]  # -1 where there is no route
    parent: NDArray[np.int64]  # an index into the layout; without a route, the nearest node that has one
    link_m: NDArray[np.float64]  # the distance to it

    @property
    def unreachable(self) -> NDArray[np.int64]:
        return np.flatnonzero(self.hops < 0)


class Pace(NamedTuple):
    least_period_s: float
    cause: str


def find_routes(site: Site, layout: Layout) -> Routes:
    xy_m = layout.xy_m
    hops, parent = np.full(len(xy_m), -1), np.zeros(len(xy_m), np.int64)
    link_m = np.full(len(xy_m), np.inf)
    hops[0] = link_m[0] = 0
    newest = np.array([0])
    for hop in range(1, MAX_HOPS + 2):
        waiting = np.flatnonzero(hops < 0)
        if not len(newest) or not len(waiting):
            break
        distance_m, nearest = KDTree(xy_m[newest]).query(xy_m[waiting])
        nearer = distance_m < link_m[waiting]
        link_m[waiting[nearer]], parent[waiting[nearer]] = distance_m[nearer], newest[nearest[nearer]]
        newest = waiting[(distance_m <= site.radio.range_m) & (hop <= MAX_HOPS)]
        hops[newest] = hop
    return Routes(hops, parent, link_m)


def check_hops(site: Site, layout: Layout) -> None:
    """Refuse a node that has links all the way to the sink, but too many."""
    routes = find_routes(site, layout)
    too_deep = layout.ids[(routes.hops < 0) & (routes.link_m <= site.radio.range_m)]
    if len(too_deep):
        raise InputError(
            f"node {too_deep[0]} is more than {MAX_HOPS} hops from the sink, which is the limit. "
            "Move the sink nearer to it, or split the site"
        )


def find_pace(site: Site, routes: Routes, in_view: int) -> Pace:
    """The shortest period for the named tags, or one target, that `in_view` nodes see, by their packets."""
    hops = max(1, int(routes.hops.max()))
    tags = len({tag for sensor in site.sensor_table if sensor.driver for tag in sensor.driver.tags})
    targets = max(len(site.named_tags), 1)
    radio = radio_profile(site)
    prices = radio.duty_prices()

    def price_s(size_bytes: int) -> float:
        return DutyLimiter(prices, 0).price_ms(size_bytes) / 1000 if prices else 0.0

    if site.tracking.stream or find_scheme(site).streams:
        # Each hop is a report and its acknowledgement, and the hops near the sink share the channel.
        reports = math.ceil(targets / MAX_READINGS)
        packets = tags + 2 * reports * (in_view * min(hops, SHARED_HOPS) + max(hops - SHARED_HOPS, 0))
        duty_s = reports * in_view * (price_s(ACK_BYTES) + price_s(SHORT_PACKET_BYTES) * (hops > 1))
    else:
        # A leader asks, hears the answers and reports. At worst every node leads, and one leads all the rest.
        leaders = min(targets, len(routes.hops) - 1)
        questions = leaders + (targets - leaders) // MAX_QUESTIONS
        packets = tags + questions * (1 + min(in_view, ASKED_NODES) + 2 * hops)
        duty_s = targets * price_s(SHORT_PACKET_BYTES)
    channel_s = packets * slot_ms(site) / 1000
    if duty_s > channel_s:
        cause = f"the busiest board must keep to a duty cycle of {radio.duty_cycle:.1%}"
    else:
        cause = f"{packets} packets a period share the channel, at {slot_ms(site)} ms each"
    return Pace(math.ceil(100 * max(channel_s, duty_s)) / 100, cause)

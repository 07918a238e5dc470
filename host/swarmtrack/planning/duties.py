"""What the site's own targets ask of each node: sensing, answering, leading and relaying.

Arrays have an entry for each board of the layout, and hold means over the targets' stay.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from swarmtrack_firmware.net.scarcity import remoteness
from swarmtrack_firmware.schemes.frugal.handover import _HYSTERESIS_PARTS

from ..provision.node_settings import nearby_m
from ..run.sensor_models import site_sensors
from ..run.targets import draw_targets, planned_size
from ..site import Layout, Site

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

LEAST_MOMENTS, MOST_MOMENTS = 20, 300  # at which the targets are looked at
MOST_PAIRS = 2_000_000  # of a target's place and a node
MOST_PERIODS = 2000  # of a long run: its targets have been everywhere by then
MM_PER_M = 1000


@dataclass(frozen=True)
class Duties:
    """Matrices have a row for each moment, and count targets."""

    read: csr_array
    led: csr_array
    answered: Floats  # questions, of other leaders
    unasked: Floats  # targets that it senses, of which others are asked
    leaders: Floats  # other than itself, of the targets that it senses
    unled: Floats  # the share of moments in which it senses a target whose leader is out of earshot
    unled_per_s: Floats  # spells of that
    arrivals_per_s: Floats  # moments at which it senses a target that has just come
    asked: float  # nodes, for each target

    @classmethod
    def of(cls, site: Site, layout: Layout, scarcities: Indices) -> Self:
        moments, span_s, moment, target, places_m, floors = _places(site, layout)
        groups = site_sensors(site, layout)
        sightings = [group.sight(places_m, floors) for group in groups]
        point, node, _, distance_m = map(np.concatenate, zip(*sightings, strict=True))
        order = np.lexsort((distance_m, point))
        point, node, distance_m = point[order], node[order], distance_m[order]
        leader = _leaders(site, layout, scarcities, target, point, node, distance_m)

        # A leader asks the nearest, and one more than it needs.
        wanted = 1 + max(sensor.outvoting_readings for sensor in site.sensor_table)
        is_other = node != leader[point]
        is_asked = is_other & (np.arange(len(point)) - point.searchsorted(point) <= wanted)
        boards = len(layout.ids)

        def counts(rows: Indices, nodes: Indices) -> csr_array:
            return csr_array((np.ones(len(rows)), (rows, nodes)), (moments, boards))

        def for_each_leader(chosen: NDArray[np.bool_]) -> Floats:
            meetings = np.unique(((moment * boards + leader)[point] * boards + node)[chosen])
            return np.bincount(meetings % boards, minlength=boards) / moments

        is_deaf = np.linalg.norm(layout.xy_m[node] - layout.xy_m[leader[point]], axis=1) > site.radio.range_m
        unled = counts(moment[point][is_deaf], node[is_deaf]).sign()
        is_new = (np.diff(target, prepend=-1) > 0)[point]
        return cls(
            read=counts(moment[point], node),
            led=counts(moment[leader > 0], leader[leader > 0]),
            answered=for_each_leader(is_asked),
            unasked=np.bincount(node[is_other & ~is_asked], minlength=boards) / moments,
            leaders=for_each_leader(is_other),
            unled=mean(unled),
            unled_per_s=(unled[1:] > unled[:-1]).sum(axis=0) / span_s,
            arrivals_per_s=counts(moment[point][is_new], node[is_new]).sign().sum(axis=0) / span_s,
            asked=is_asked.sum() / max(1, np.count_nonzero(leader)),
        )


def mean(counts: csr_array) -> Floats:
    return np.asarray(counts.sum(axis=0) / counts.shape[0])


def share(counts: csr_array) -> Floats:
    """Of the moments with any."""
    return mean(counts.sign())


def _places(site: Site, layout: Layout) -> tuple[int, float, Indices, Indices, Floats, Indices]:
    """The moments' number and span; and of each place of a target its moment, target, x and y, and floor."""
    planned_size(site)  # refuses targets that would take too long to draw
    movers, duration_s = draw_targets(site, layout, site.seed)
    moments = int(np.clip(MOST_PAIRS // (len(layout.ids) * len(movers) + 1), LEAST_MOMENTS, MOST_MOMENTS))
    first_s = min((mover.enter_s for mover in movers), default=0)
    times_s = np.linspace(0, min(duration_s, first_s + MOST_PERIODS * site.period_s), moments)
    none = np.empty(0, np.int64)
    parts = [(none, none, np.empty((0, 2)), none)]
    for target, mover in enumerate(movers):
        if len(present := np.flatnonzero((times_s >= mover.enter_s) & (times_s <= mover.leave_s))):
            since_s = times_s[present] - mover.enter_s
            parts.append(
                (present, np.full_like(present, target), mover.path.at(since_s), mover.floors(since_s))
            )
    moment, targets, places_m, floors = map(np.concatenate, zip(*parts, strict=True))
    return moments, max(times_s[-1], site.period_s), moment, targets, places_m, floors


def _leaders(
    site: Site,
    layout: Layout,
    scarcities: Indices,
    target: Indices,
    point: Indices,
    node: Indices,
    distance_m: Floats,
) -> Indices:
    """Of each place; 0 where no node senses it. A track stays until another node is clearly less remote."""
    nearby_mm = round(MM_PER_M * nearby_m(site, layout))
    reach_mm = round(MM_PER_M * min(sensor.reach_m for sensor in site.sensor_table))
    margin_mm, steps = nearby_mm // _HYSTERESIS_PARTS, scarcities.tolist()
    nodes, distances_mm = node.tolist(), (MM_PER_M * distance_m).astype(np.int64).tolist()
    starts = point.searchsorted(np.arange(len(target) + 1)).tolist()
    leaders, last = np.zeros(len(target), np.int64), dict[int, int]()
    for place, own in enumerate(target.tolist()):
        leader = last.get(own)
        offers = [
            (remoteness(distance_mm - margin_mm * (each == leader), steps[each], reach_mm, nearby_mm), each)
            for each, distance_mm in zip(
                nodes[starts[place] : starts[place + 1]],
                distances_mm[starts[place] : starts[place + 1]],
                strict=True,
            )
        ]
        leaders[place] = last[own] = min(offers, default=(0, 0))[1]
    return leaders

"""Turns a site into each node's settings: see `swarmtrack_firmware.settings`."""

import math
from typing import Any

import numpy as np

from ..radios.profile import radio_profile
from ..schemes import find_scheme
from ..site.layout import Layout
from ..site.model import Site
from ..wire.format import WireFormat
from ..wire.schedule import Schedule, schedule, stream_ms, talk_ms
from ..wire.timing import board_times, guard_ms, notice_ms, pace_ms, reply_ms, slot_ms, spread_ms
from ..wire.units import angle
from .capacities import capacities
from .capacity import check_capacity, check_tag_ids, push
from .sensor_settings import mount_settings, sensor_settings
from .update_pace import update_pace

# The layout's spacing.
NEARBY_NODES = 18  # three rings of a grid: enough for routes, and for a target's neighbourhood
DENSITY_NODES = 6  # one ring
SPACING_SAMPLES = 64  # nodes whose neighbours are measured; all pairs would be too many on a large site
LEAST_SPACING_M = 0.01  # nodes may share a place

# Routing.
REACH_CODES = 32  # the header gives a packet's reach 5 bits
LEAST_LINK_COST = 8  # so that whole numbers tell costs an eighth apart
MAX_LINK_COST = 8000  # so that a route of several such links still fits a beacon's field
MAX_RANGE_UNITS = 1 << 26  # nodes multiply a reach by small factors, within 31 bits

# Sharing the channel, in slots.
GREETING_SLOTS_PER_NODE = 100  # every first health report must pass the sink's few neighbours
LEAST_GREETING_PACES = 10
SLOW_ROLL_CALL_MS = 900_000  # for all nodes of a new network to report, on a site of
SLOW_ROLL_CALL_NODES = 200  # so many or more. Five take seconds, and fifty a minute
# Nodes take airtime as the line through these sizes. The first is a beacon's, whose error adds up by hops.
AIRTIME_FIT_BYTES = (32, 120)

PACE_SLOTS = 32  # on a slow radio, clusters form at this pace instead
SETTLE_SPREADS = 6  # for the next hop's nodes to join, and for routes to settle

# The set-up of an emulated run.
SETUP_MEETINGS = 8  # in which sleeping clocks learn their rates
LEAST_SETUP_PACES = 120
HOPS_PER_NEARBY = 2  # routes prefer short links
MAX_SETUP_HOPS = 127  # the most that a beacon can count
SPARE_SETUP_HOPS = 4  # for the sink's start and the last nodes' joining
SPREADS_PER_HOP = 2.5  # a node asks, waits for beacons, and sends its own


def node_settings(site: Site, layout: Layout) -> list[dict[str, Any]]:
    """JSON values for every node of the layout, the sink first. Refuses a site that nodes cannot hold."""
    check_tag_ids(site, layout)
    units = WireFormat.of(site, layout)
    shared = _site_constants(site, layout, units)
    if site.tag_boards:
        shared["tag_boards"] = [tag.id for tag in site.tag_boards]
    settings = []
    for index, node in enumerate(layout.ids.tolist()):
        x, y = units.point(*layout.xy_m[index].tolist())
        own = {
            "node": node,
            "x": x,
            "y": y,
            "heading": angle(float(layout.heading_deg[index])),
            "sensor": int(layout.sensor[index]),
            "mount": mount_settings(site, layout, units, index),
        }
        settings.append(own | shared)
    if site.radio.battery_mode:
        for values, capacity in zip(settings, capacities(site, layout).tolist(), strict=True):
            values["capacity"] = capacity
    settings[0] |= {"description": units.description.hex(), "site_id": units.site_id}
    return settings


def setup_s(site: Site, layout: Layout) -> float:
    """How long the emulator lets the network form before time 0: a whole number of periods."""
    farthest_m = np.hypot(*(layout.xy_m - layout.xy_m[0]).T).max()
    hops = min(HOPS_PER_NEARBY * farthest_m / nearby_m(site, layout), len(layout.ids), MAX_SETUP_HOPS)
    forming_ms = SPREADS_PER_HOP * (hops + SPARE_SETUP_HOPS) * spread_ms(site, len(layout.ids))
    least_ms = LEAST_SETUP_PACES * pace_ms(site, len(layout.ids))
    if site.radio.battery_mode:
        meetings_ms = SETUP_MEETINGS * site_schedule(site).meeting_periods * site.period_ms
        forming_ms += _settle_ms(site, layout) + meetings_ms
    return site.period_s * math.ceil(max(least_ms, forming_ms) / site.period_ms)


def _site_constants(site: Site, layout: Layout, units: WireFormat) -> dict[str, Any]:
    scheme = find_scheme(site)
    tuning = scheme.tuning(site, layout, units) | {"stream": int(site.tracking.stream)}
    check_capacity(site, units, scheme, tuning)
    packet_s, byte_s = _delay_line_s(site)
    x0, y0, x1, y1 = layout.field_m
    reach_m = max(sensor.reach_m for sensor in site.sensor_table)
    range_units = min(units.length(site.radio.range_m), MAX_RANGE_UNITS)
    # A target may be seen beyond the nodes, unless the site file bounds the field.
    margin_m = 0 if site.nodes.field_m else reach_m
    return {
        "site": units.fingerprint,
        "scheme": scheme.firmware,
        "sensors": [sensor_settings(sensor, units, site.period_s) for sensor in site.sensor_table],
        "tuning": tuning,
        "field": [*units.point(x0 - margin_m, y0 - margin_m), *units.point(x1 + margin_m, y1 + margin_m)],
        "area": [*units.point(x0, y0), *units.point(x1, y1)],
        "node_count": len(layout.ids) - 1,
        "id_bits": units.id_bits,
        "position_bits": units.position_bits,
        "fraction_bits": units.fraction_bits,
        "max_speed": units.max_speed,
        "push": push(site, units),
        "samples": units.samples,
        "period_ms": site.period_ms,
        "pace_ms": pace_ms(site, len(layout.ids)),
        "guard_ms": guard_ms(site),
        "slot_ms": slot_ms(site),
        "notice_ms": notice_ms(site),
        "reply_ms": reply_ms(site),
        "spread_ms": spread_ms(site, len(layout.ids)),
        "packet_us": round(1e6 * packet_s),
        "byte_us": round(1e6 * byte_s),
        "range": range_units,
        "has_fixed_power": not radio_profile(site).follows_reach,
        "nearby": min(range_units, units.length(nearby_m(site, layout))),
        "reach_costs": _reach_costs(site, layout, range_units * units.unit_m),
        "health_ms": round(1000 * site.health_s),
        "greeting_ms": _greeting_ms(site, layout),
        "roll_call_ms": _roll_call_ms(site, layout),
        "update_pace": list(update_pace(site, layout)),
        "talk_ms": talk_ms(site),
        "stream_ms": stream_ms(site),
        "repeat_ms": 0,
    } | _battery_settings(site, layout)


def site_schedule(site: Site) -> Schedule:
    scheme = find_scheme(site)
    streams = scheme.streams or site.tracking.stream
    if streams:
        return schedule(site, streams, stream_ms(site))
    if scheme.takes_turns:
        return schedule(site, streams, None)
    if scheme.talk_share is None:
        return schedule(site, streams, site.period_ms)
    return schedule(
        site, streams, math.ceil(scheme.talk_share * talk_ms(site) + board_times(site).estimate_ms)
    )


def _battery_settings(site: Site, layout: Layout) -> dict[str, int]:
    if not site.radio.battery_mode:
        return {}
    return site_schedule(site)._asdict() | {"settle_ms": _settle_ms(site, layout)}


def _settle_ms(site: Site, layout: Layout) -> int:
    """A node in battery mode stays awake so long after joining."""
    boards = len(layout.ids)
    forming_ms = find_scheme(site).forming_paces * max(pace_ms(site, boards), PACE_SLOTS * slot_ms(site))
    return max(SETTLE_SPREADS * spread_ms(site, boards), forming_ms)


def _delay_line_s(site: Site) -> tuple[float, float]:
    """The mean time from sending to hearing, as so much for a packet and so much for each byte."""
    radio = radio_profile(site)
    unnoticed_s = 0 if radio.receiver.stamps_arrival else board_times(site).tick_ms / 2 / 1000
    short_bytes, long_bytes = AIRTIME_FIT_BYTES
    byte_s = (radio.airtime_s(long_bytes) - radio.airtime_s(short_bytes)) / (long_bytes - short_bytes)
    return radio.airtime_s(short_bytes) - short_bytes * byte_s + unnoticed_s, byte_s


def _greeting_ms(site: Site, layout: Layout) -> int:
    round_ms = slot_ms(site) * len(layout.ids)
    needed_ms = GREETING_SLOTS_PER_NODE * round_ms
    least_ms = LEAST_GREETING_PACES * pace_ms(site, len(layout.ids))
    return round(min(1000 * site.health_s, max(least_ms, needed_ms)))


def _roll_call_ms(site: Site, layout: Layout) -> int:
    """A quick one would cost a large site half as much again as forming does."""
    share = min(1.0, (len(layout.ids) / SLOW_ROLL_CALL_NODES) ** 2)
    return max(_greeting_ms(site, layout), round(min(1000 * site.health_s, share * SLOW_ROLL_CALL_MS)))


def _density_per_m2(layout: Layout) -> float:
    """Nodes for each square metre, from the spacing of a sample of them, so that corridors come out right."""
    count = min(DENSITY_NODES, len(layout.ids) - 1)
    return count / (math.pi * _median_distance_m(layout, count) ** 2)


def _median_distance_m(layout: Layout, rank: int) -> float:
    sample = layout.xy_m[:: max(1, len(layout.xy_m) // SPACING_SAMPLES)]
    distances_m = np.linalg.norm(sample[:, None] - layout.xy_m, axis=2)
    return max(float(np.median(np.partition(distances_m, rank)[:, rank])), LEAST_SPACING_M)


def nearby_m(site: Site, layout: Layout) -> float:
    if len(layout.ids) <= NEARBY_NODES + 1:
        return site.radio.range_m
    return min(site.radio.range_m, _median_distance_m(layout, NEARBY_NODES))


def _reach_costs(site: Site, layout: Layout, range_m: float) -> list[int]:
    """What a hop costs the whole network at each reach code, in proportion."""
    reach_m = range_m * ((np.arange(REACH_CODES) + 0.5) / REACH_CODES) ** 2
    hearers = np.minimum(1 + _density_per_m2(layout) * math.pi * reach_m**2, len(layout.ids))
    costs = radio_profile(site).link_costs(reach_m, range_m, hearers)
    return [min(MAX_LINK_COST, round(LEAST_LINK_COST * cost / costs[0])) for cost in costs]

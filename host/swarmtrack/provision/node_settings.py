"""Turns a site into each node's settings: see `swarmtrack_firmware.settings`."""

import math
from typing import Any

import numpy as np

from ..radios.profile import radio_profile
from ..schemes import find_scheme
from ..site.layout import Layout
from ..site.model import Site
from ..wire.format import WireFormat
from ..wire.timing import guard_ms, slot_ms
from ..wire.units import angle
from .capacity import check_capacity, push
from .sensor_settings import mount_settings, sensor_settings

NEARBY_NODES = 18
WINDOW_INTERVAL_S = 5
MAX_HOPS = 127
REACH_CODES = 32
LEAST_LINK_COST = 8
MAX_LINK_COST = 8000


def node_settings(site: Site, layout: Layout) -> list[dict[str, Any]]:
    """JSON values for every node of the layout, the sink first. Refuses a site that nodes cannot hold."""
    units = WireFormat.of(site, layout)
    shared = _site_constants(site, layout, units)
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
    settings[0] |= {"description": units.description.hex(), "site_id": units.site_id}
    return settings


def setup_s(site: Site, layout: Layout) -> float:
    """How long the emulator lets the network form before time 0: a whole number of periods."""
    farthest_m = np.hypot(*(layout.xy_m - layout.xy_m[0]).T).max()
    hops = min(2 * farthest_m / _nearby_m(site, layout), len(layout.ids), MAX_HOPS)
    return site.period_s * max(120, math.ceil(2.5 * (hops + 4) * _spread_ms(site, layout) / site.period_ms))


def _spread_ms(site: Site, layout: Layout) -> int:
    return slot_ms(site) * min(200, 8 * len(layout.ids))


def _site_constants(site: Site, layout: Layout, units: WireFormat) -> dict[str, Any]:
    scheme = find_scheme(site)
    tuning = scheme.tuning(site, layout, units) | {"stream": int(site.tracking.stream)}
    check_capacity(site, units, scheme, tuning)
    profile = radio_profile(site)
    period_ms = round(1000 * site.period_s)
    slot = slot_ms(site)
    byte_s = (profile.airtime_s(120) - profile.airtime_s(20)) / 100
    x0, y0, x1, y1 = layout.field_m
    reach_m = max(sensor.reach_m for sensor in site.sensor_table)
    range_units = min(units.length(site.radio.range_m), 1 << 26)
    # A target may be seen beyond the nodes, unless the site file bounds the field.
    margin_m = 0 if site.nodes.field_m else reach_m
    return {
        "site": units.fingerprint,
        "scheme": scheme.firmware,
        "sensors": [sensor_settings(sensor, units) for sensor in site.sensor_table],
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
        "period_ms": period_ms,
        "guard_ms": guard_ms(site),
        "slot_ms": slot,
        "spread_ms": _spread_ms(site, layout),
        "packet_us": round(1e6 * (profile.airtime_s(20) - 20 * byte_s + profile.turnaround_s / 2)),
        "byte_us": round(1e6 * byte_s),
        "range": range_units,
        "nearby": min(range_units, units.length(_nearby_m(site, layout))),
        "reach_costs": _reach_costs(site, layout, range_units * units.unit_m),
        "health_ms": round(1000 * site.nodes.health_s),
        "greeting_ms": round(
            min(1000 * site.nodes.health_s, max(10 * period_ms, 100 * slot * len(layout.ids)))
        ),
        "windows": _windows(site),
    }


def _windows(site: Site) -> list[int]:
    if not site.radio.battery_mode:
        return []
    guard, slot = guard_ms(site), slot_ms(site)
    # A tag calls just before the period starts.
    hears_tags = any(sensor.driver and sensor.driver.tags for sensor in site.sensor_table)
    early_ms = guard // 2 + (guard + slot) * hears_tags
    talk_ms = min(site.period_ms // 2, max(guard * 3 // 4, 6 * slot))
    return [max(2, round(WINDOW_INTERVAL_S / site.period_s)), early_ms, talk_ms]


def _density_per_m2(layout: Layout) -> float:
    """Nodes for each square metre, from the spacing of a sample of them, so that corridors come out right."""
    count = min(6, len(layout.ids) - 1)
    return count / (math.pi * max(_median_distance_m(layout, count), 0.01) ** 2)


def _median_distance_m(layout: Layout, rank: int) -> float:
    sample = layout.xy_m[:: max(1, len(layout.xy_m) // 64)]
    distances_m = np.linalg.norm(sample[:, None] - layout.xy_m, axis=2)
    return float(np.median(np.partition(distances_m, rank)[:, rank]))


def _nearby_m(site: Site, layout: Layout) -> float:
    if len(layout.ids) <= NEARBY_NODES + 1:
        return site.radio.range_m
    return min(site.radio.range_m, max(_median_distance_m(layout, NEARBY_NODES), 0.01))


def _reach_costs(site: Site, layout: Layout, range_m: float) -> list[int]:
    """What a hop costs the whole network at each reach code, in proportion."""
    reach_m = range_m * ((np.arange(REACH_CODES) + 0.5) / REACH_CODES) ** 2
    if site.radio.profile == "first-order":
        hearers = np.minimum(1 + _density_per_m2(layout) * math.pi * reach_m**2, len(layout.ids))
        costs = 50 + np.maximum(0.01 * reach_m**2, 1.3e-6 * reach_m**4) + 50 * hearers
    else:
        # These radios send at one power, so only the frailty of long links counts against them.
        costs = 1 + 2 * (reach_m / range_m) ** 4
    return [min(MAX_LINK_COST, round(LEAST_LINK_COST * cost / costs[0])) for cost in costs]

"""A calibration walk: where someone said they were, and what the nodes heard meanwhile."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from swarmtrack_protocol import kinds
from swarmtrack_protocol.messages.readings import decode_readings, is_raw
from swarmtrack_protocol.serial.frames import REPORT

from ..errors import InputError
from ..gateway.core import Gateway
from ..gateway.line.items import Frame
from ..gateway.storage.database import Database
from ..site import Layout, Site
from ..site.recording import Readings, Truth
from ..site.room_columns import ON_THE_WALL_M
from ..site.rooms import OUTSIDE, UNKNOWN, find_room
from ..wire.units import angle_deg
from .draft import Point, Strict, Text

MAX_TAPS = 200
PLACE_S = 15  # spent standing at a place, over which a signal's fading averages out
ROOM_S = 30  # spent strolling through a room
LEAST_PERIODS = 5  # of either
WALKING_S = 8  # before a tap that comes early; so a wrong tap that is put right at once leaves nothing
LEAD_IN_S = 20  # of readings before a stay, with which the tracker follows the walker there
_INSTANT_S = 0.001


class Tap(Strict):
    """A place, or else only a room."""

    tag: int
    at_m: Point | None = None
    floor: int = 0
    room: Text | None = None


class Stay(NamedTuple):
    from_s: float  # in track time
    to_s: float
    room: int  # UNKNOWN on a site without rooms
    floor: int
    at_m: Point | None


def stay_for(site: Site, layout: Layout, tap: Tap) -> Stay:
    """From time 0."""
    room, floor, building = UNKNOWN, tap.floor, layout.building
    if tap.at_m is not None and not site.has_positions:
        raise InputError("this site has no positions; tap a room")
    if tap.at_m is None:
        with suppress(ValueError):
            room = find_room(site.rooms, tap.room or "")
        if room < 0:
            raise InputError("the gateway does not know this room yet")
        floor = site.rooms[room].floor
    elif building and (room := int(building.room_at(tap.at_m, floor, ON_THE_WALL_M))) == OUTSIDE:
        raise InputError("that place is in no room")
    duration_s = max(ROOM_S if tap.at_m is None else PLACE_S, LEAST_PERIODS * site.period_s)
    return Stay(0, duration_s, room, floor, tap.at_m)


def cut_short(stays: Sequence[Stay], now_s: float) -> list[Stay]:
    """For one who is somewhere else by now."""
    cut = [stay if stay.to_s <= now_s else stay._replace(to_s=now_s - WALKING_S) for stay in stays]
    return [stay for stay in cut if stay.to_s > stay.from_s]


def truth_of(stays: Sequence[Stay], tag: int) -> Truth:
    """Between two stays the walker's place is unknown."""
    nowhere, rows = (math.nan, math.nan), []
    for stay in stays:
        there = (*(stay.at_m or nowhere), stay.room, stay.floor)
        rows += [(stay.from_s, *there), (stay.to_s - 2 * _INSTANT_S, *there)]
        rows += [(stay.to_s - _INSTANT_S, *nowhere, UNKNOWN, stay.floor)]
    time_s, x_m, y_m, room, floor = np.array(rows).T
    targets = np.full(len(rows), tag)
    return Truth(time_s, targets, np.column_stack([x_m, y_m]), room.astype(np.int64), floor.astype(np.int64))


def heard_during(database: Database, gateway: Gateway, stays: Sequence[Stay], tag: int) -> Readings:
    """With each node's own bias, as in a recording."""
    site, layout, wire = gateway.site, gateway.layout, gateway.formats.own
    indices = {node: index for index, node in enumerate(layout.ids.tolist()) if node}
    rows = set[tuple[float, int, int, int, bool]]()  # a report may come twice
    for (item,) in database.connection.execute("SELECT cbor FROM frames ORDER BY id DESC"):
        frame = Frame.stored(item)
        if not stays[0].from_s - LEAD_IN_S <= gateway.time_of(frame.period) <= gateway.time_s:
            break  # before the walk, or before the network's time began again
        if (frame.type, frame.kind, frame.site) == (REPORT, kinds.READINGS, wire.fingerprint):
            with suppress(IndexError, ValueError, KeyError):
                node, period, readings = decode_readings(frame.payload, frame.period)
                start_s, index, raw = gateway.time_of(period), indices[node], is_raw(frame.payload)
                rows |= {
                    (start_s + time_ms / 1000, index, level, bearing, raw)
                    for time_ms, own, level, bearing in readings
                    if own == tag
                }
    found = []
    for time_s, index, level, bearing, raw in sorted(rows):
        if any(stay.from_s - LEAD_IN_S <= time_s <= stay.to_s for stay in stays):
            sensor = site.sensor_table[layout.sensor[index]]
            value = wire.sensors[layout.sensor[index]].value(level) + (0 if raw else layout.bias[index])
            bearing_deg = angle_deg(bearing) if sensor.has_bearing else math.nan
            found.append((time_s, index, value if sensor.has_level else math.nan, bearing_deg))
    times_s, nodes, values, bearings_deg = np.reshape(found, (-1, 4)).T
    return Readings(times_s, nodes.astype(np.int64), np.full(len(found), tag), values, bearings_deg)

"""The Bluetooth beacons that the nodes have lately heard, from their stored SURVEY reports."""

import uuid
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from swarmtrack_protocol.messages import survey
from swarmtrack_protocol.serial.frames import REPORT

from ...site import Layout, Site
from ...site.names import tag_names
from ..line.items import Frame
from .database import Database

_UUID_BYTES = 16


class Beacon(NamedTuple):
    address: str | None  # as `addresses` takes it; None for a phone that is known by its key
    kind: str  # "fixed address", "iBeacon" or "phone"
    dbm: int  # at the node that hears it best
    node: str  # that node's name, or its id
    room: str | None  # that node's
    node_count: int  # of all that hear it
    tag: int | None  # where the site follows it
    name: str | None


def latest_surveys(database: Database, since_utc_s: float) -> dict[int, dict[bytes, int]]:
    """By node, the last strength of each beacon that it has reported since then."""
    surveys: dict[int, dict[bytes, int]] = {}
    for item, utc_s in database.connection.execute("SELECT cbor, utc FROM frames ORDER BY id DESC"):
        if utc_s is None or utc_s < since_utc_s:
            break
        frame = Frame.stored(item)
        if frame.type == REPORT and frame.kind == survey.SURVEY:
            with suppress(IndexError, ValueError):
                node, dbm_of_name = survey.decode_survey(frame.payload)
                surveys[node] = dbm_of_name | surveys.get(node, {})
    return surveys


def heard_beacons(site: Site, layout: Layout, surveys: dict[int, dict[bytes, int]]) -> list[Beacon]:
    """The strongest first."""
    hearings = defaultdict(list)
    for index, node in enumerate(layout.ids.tolist()):
        for name, dbm in surveys.get(node, {}).items():
            hearings[name].append((dbm, index))
    drivers = [sensor.driver for sensor in site.sensor_table if sensor.driver]
    tags = {digits: tag for driver in drivers for digits, tag in driver.tag_of_address.items()}
    names, beacons = tag_names(site), []
    for name, heard in hearings.items():
        dbm, index = max(heard)
        address, kind = _described(name)
        tag = tags.get(name.hex().upper()) if address else int.from_bytes(name)
        node = layout.names[index] or layout.labels[index]
        room = site.rooms[layout.room[index]].name if site.rooms and layout.room[index] >= 0 else None
        beacons.append(Beacon(address, kind, dbm, node, room, len(heard), tag, names.get(tag or 0)))
    return sorted(beacons, key=lambda beacon: (-beacon.dbm, beacon.address or ""))


def _described(name: bytes) -> tuple[str | None, str]:
    if len(name) == survey.ADDRESS_BYTES:
        return name.hex(":").upper(), "fixed address"
    if len(name) == survey.IBEACON_BYTES:
        major, minor = divmod(int.from_bytes(name[_UUID_BYTES:]), 1 << 16)
        return f"{str(uuid.UUID(bytes=name[:_UUID_BYTES])).upper()}/{major}/{minor}", "iBeacon"
    return None, "phone"

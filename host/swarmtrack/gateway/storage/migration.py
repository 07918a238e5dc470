"""From older schemas to the present one. Each step is one transaction, so that a gateway killed meanwhile
leaves the version before as it was."""

from typing import Any

from ..line.boots import Boots
from ..line.items import Frame
from ..presence.state import Target
from ..presence.zones import deviation_m
from . import stays
from .database import ADDED_IN_VERSION_2, ADDED_IN_VERSION_3, Database


def migrate(database: Database) -> None:
    for step in (_to_version_2, _to_version_3)[database.check_version() - 1 :]:
        step(database)


def _to_version_2(database: Database) -> None:
    """Version 1's lasting state was a pickle. It is never read: all that matters follows from the tables."""
    connection = database.connection
    periods = database.periods()
    connection.executescript(f"BEGIN; {ADDED_IN_VERSION_2}")
    database.insert("stretches", [(0, *period) for period in periods])
    database.add_runs(_boots(database).unsaved)
    highest_id = max(database.value(f"SELECT max(target) FROM {name}") or 0 for name in ("track", "smoothed"))
    database.put_meta("state", {"next_id": highest_id + 1, "watch": _watch(database)})
    connection.execute("DROP TABLE snapshot")
    connection.execute("PRAGMA user_version = 2")
    connection.commit()


def _to_version_3(database: Database) -> None:
    """Stays follow from the events. Whether a present target is a tag shows at its next row."""
    connection = database.connection
    connection.executescript(f"BEGIN; {ADDED_IN_VERSION_3}")
    stays.add(database, database.events())
    state = database.meta("state", {})
    targets = state.get("watch", {}).get("targets", {})
    for number, (seen_s, zones, _) in targets.items():
        query = "SELECT utc, x, y, sxx, syy FROM track WHERE time = ? AND target = ?"
        target = Target(seen_s, zones=zones)
        for utc_s, x, y, sxx, syy in connection.execute(query, (seen_s, int(number))):
            target.seen_utc_s, target.place = utc_s, (x, y, deviation_m(sxx, syy))
        targets[number] = target.plain()
    database.put_meta("state", state)
    connection.execute("PRAGMA user_version = 3")
    connection.commit()


def _boots(database: Database) -> Boots:
    boots, lives = Boots(), dict[int, int]()
    for (item,) in database.connection.execute("SELECT cbor FROM frames ORDER BY id"):
        frame = Frame.stored(item)
        boots.add(lives.setdefault(frame.boot, len(lives) + 1), frame.boot, frame.sequence)
    return boots


def _watch(database: Database) -> dict[str, Any]:
    """Presence, zones and nodes' states, as the events left them and as version 2 holds them."""
    found_s: dict[int, float] = {}
    zones: dict[int, list[str]] = {}
    silent, battery_low = set(), set()
    heard_s = {health.node: health.time_s for health in database.latest_health()}
    query = "SELECT time, kind, target, node, zone FROM events ORDER BY rowid"
    for time_s, kind, target, node, zone in database.connection.execute(query):
        its_zones = zones.get(target, [])
        if kind == "target found":
            found_s[target], zones[target] = time_s, []
        elif kind == "target lost":
            zones.pop(target, None)
        elif kind == "zone enter" and zone not in its_zones:
            its_zones.append(zone)
        elif kind == "zone leave" and zone in its_zones:
            its_zones.remove(zone)
        elif kind == "node silent" and (node not in heard_s or heard_s[node] < time_s):
            silent.add(node)
        elif kind == "battery low":
            battery_low.add(node)
        elif kind == "battery good":
            battery_low.discard(node)
    query = "SELECT time FROM track WHERE target = ? ORDER BY rowid DESC LIMIT 1"
    targets: dict[int, Any] = {
        number: (database.value(query, number) or found_s[number], zones[number], {}) for number in zones
    }
    return {"targets": targets, "silent": [*silent], "battery_low": [*battery_low]}

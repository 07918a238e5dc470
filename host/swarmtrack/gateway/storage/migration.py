"""From schema version 1, whose lasting state was a pickle, to version 2. The pickle is never read: all that
must last follows from the tables."""

from ..line.boots import Boots
from ..line.items import Frame
from ..watch import Memory, Target
from .database import ADDED_IN_VERSION_2, Database


def migrate(database: Database) -> None:
    """One transaction, so that a gateway killed meanwhile leaves version 1 as it was."""
    connection = database.connection
    periods = database.periods()
    connection.executescript(f"BEGIN; {ADDED_IN_VERSION_2}")
    database.insert("stretches", [(0, *period) for period in periods])
    database.add_runs(_boots(database).unsaved)
    highest_id = max(database.value(f"SELECT max(target) FROM {name}") or 0 for name in ("track", "smoothed"))
    database.put_meta("state", {"next_id": highest_id + 1, "watch": _watch(database).plain()})
    connection.execute("DROP TABLE snapshot")
    connection.execute("PRAGMA user_version = 2")
    connection.commit()


def _boots(database: Database) -> Boots:
    boots, lives = Boots(), dict[int, int]()
    for (item,) in database.connection.execute("SELECT cbor FROM frames ORDER BY id"):
        frame = Frame.stored(item)
        boots.add(lives.setdefault(frame.boot, len(lives) + 1), frame.boot, frame.sequence)
    return boots


def _watch(database: Database) -> Memory:
    """Presence, zones and nodes' states, as the events left them."""
    memory = Memory()
    heard_s = {health.node: health.time_s for health in database.latest_health()}
    query = "SELECT time, kind, target, node, zone FROM events ORDER BY rowid"
    for time_s, kind, target, node, zone in database.connection.execute(query):
        zones = memory.targets[target].zones if target in memory.targets else []
        if kind == "target found":
            memory.targets[target] = Target(time_s)
        elif kind == "target lost":
            memory.targets.pop(target, None)
        elif kind == "zone enter" and zone not in zones:
            zones.append(zone)
        elif kind == "zone leave" and zone in zones:
            zones.remove(zone)
        elif kind == "node silent" and (node not in heard_s or heard_s[node] < time_s):
            memory.silent.add(node)
        elif kind == "battery low":
            memory.battery_low.add(node)
        elif kind == "battery good":
            memory.battery_low.discard(node)
    for number, present in memory.targets.items():
        query = "SELECT time FROM track WHERE target = ? ORDER BY rowid DESC LIMIT 1"
        present.seen_s = database.value(query, number) or present.seen_s
    return memory

"""Made-up days of people who wander through a site's rooms, written straight into a gateway's database."""

import numpy as np

from swarmtrack.gateway import events as kinds
from swarmtrack.gateway.events import Event
from swarmtrack.gateway.service import Service
from swarmtrack.gateway.storage import stays

SCATTER_M = 0.7
CHUNK_S = 86_400


def live_through(service: Service, duration_s: int, mean_stay_s: float, zero_utc_s: float, seed: int = 0):
    """A row a second for each named tag. The service then stands at the end, as after a restart."""
    store, site, random = service.store, service.site, np.random.default_rng(seed)
    middles_m = np.array([np.mean(room.corners_m, axis=0) for room in site.rooms])
    names, floors = (np.array([getattr(room, key) for room in site.rooms]) for key in ("name", "floor"))
    rooms, events = {}, []
    for tag in site.tags:
        moves = random.integers(1, len(names), duration_s) * (random.random(duration_s) < 1 / mean_stay_s)
        rooms[tag.id] = own = moves.cumsum() % len(names)
        told = [(0, kinds.TARGET_FOUND, "found", None), (0, kinds.ROOM_ENTER, "entered", names[own[0]])]
        for time_s in (np.flatnonzero(np.diff(own)) + 1).tolist():
            told.append((time_s, kinds.ROOM_LEAVE, "left", names[own[time_s - 1]]))
            told.append((time_s, kinds.ROOM_ENTER, "entered", names[own[time_s]]))
        for time_s, kind, verb, room in told:
            text = f"{tag.name} {verb} {room or ''}".strip()
            events.append(Event(time_s, zero_utc_s + time_s, kind, text, tag.id, room=room and str(room)))
    events.sort(key=lambda event: event.time_s)
    store.insert("events", events)
    stays.add(store, events)
    store.insert("stretches", [(1, 0.0, 1.0)])
    for start_s in range(0, duration_s, CHUNK_S):
        seconds = np.arange(start_s, min(start_s + CHUNK_S, duration_s))
        room = np.column_stack([own[seconds] for own in rooms.values()]).ravel()
        x_m, y_m = (middles_m[room] + random.normal(0, SCATTER_M, (len(room), 2))).T
        times_s = np.repeat(seconds, len(rooms))
        columns = (
            times_s,
            np.tile(list(rooms), len(seconds)),
            x_m,
            y_m,
            zero_utc_s + times_s,
            names[room],
            floors[room],
        )
        store.connection.executemany(
            "INSERT INTO track VALUES (?, ?, ?, ?, 0, 0, 0.5, 0, 0.5, ?, ?, 0.9, ?)",
            zip(*(column.tolist() for column in columns), strict=True),
        )
        dates = zip((zero_utc_s + seconds).tolist())
        store.connection.executemany("INSERT INTO frames (cbor, utc) VALUES (x'', ?)", dates)
    service.gateway.replay([], duration_s)
    service.gateway.resume(None, zero_utc_s + duration_s, None)
    service.commit()

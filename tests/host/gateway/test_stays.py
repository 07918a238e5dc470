import random
from contextlib import closing

import pytest

from swarmtrack.gateway.core import Final, Update
from swarmtrack.gateway.events import Event
from swarmtrack.gateway.line.dating import Redating
from swarmtrack.gateway.presence.targets import RoomRow
from swarmtrack.gateway.storage import stays
from swarmtrack.gateway.storage.store import Store
from swarmtrack.tracking.rows import Row

ROOM = '=Küche, "1"'


@pytest.fixture
def store(out):
    with closing(Store(out, has_rooms=True)) as store:
        yield store


def crossing(time_s, kind, target, room):
    return Event(time_s, 1e9 + time_s, f"room {kind}", "", target, room=room)


def test_stays_answer_as_the_events_do(store):
    chance, rooms, history, entered_s = random.Random(0), {}, [], {}
    for time_s in range(200):
        target, room = chance.randrange(3), chance.choice(["hall", "den", None])
        events = [crossing(time_s, "leave", target, rooms.pop(target))] if target in rooms else []
        if room:
            rooms[target], entered_s[target, room] = room, time_s
            events.append(crossing(time_s, "enter", target, room))
        store.add(Update(), events)
        history.append(dict(rooms))
    store.redate(Redating(after_s=0, shift_s=50))
    store.commit()
    for time_s, rooms in enumerate(history):
        assert {stay.target: stay.name for stay in stays.at(store, time_s)} == rooms
        assert stays.at(store, 1e9 + 50 + time_s, "utc") == stays.at(store, time_s)
    for (target, room), time_s in entered_s.items():
        assert stays.last(store, target, "room", room).from_s == time_s
        assert stays.last(store, target, "room", room, before=time_s - 1).from_s < time_s
    assert stays.last(store, 9, "room", "hall") is None
    assert {stay.target for stay in stays.during(store, 20, 90, target=1)} == {1}


def test_a_row_without_a_place_keeps_its_room_and_stays_out_of_the_track(store, out):
    row = Row.without_place(7, tagged=True)._replace(room=ROOM, room_probability=0.75, floor=1)
    store.add(Update(track=[Final(1, [row])]), [], [RoomRow(1, 7, ROOM)])
    store.commit()
    assert [values[10:] for values in store.rows(with_rooms=True)] == [(ROOM, 0.75, 1)]
    assert not [*store.rows()] and len((out / "track.csv").read_text().splitlines()) == 1
    whole = (out / "rooms.csv").read_bytes()
    assert whole.decode() == 'time,target,room\n1,7,"\'=Küche, ""1"""\n'
    store.close()
    (out / "rooms.csv").write_bytes(whole[: whole.index("ü".encode()) + 1])
    Store(out).close()
    assert (out / "rooms.csv").read_bytes() == whole and not (out / "rooms.1.csv").exists()

"""Follows each target through its states, and says what changes.

A target is present from its first row until it goes out, has been unheard for `presence.away_s`, or is
carried on by another track. Every entry of a room or zone is matched by one leaving. Of those that have
gone, only tags are remembered.
"""

from typing import NamedTuple

from ...site import Layout, Site
from ...site.names import tag_names, target_name
from ...site.rooms import AWAY_NAME
from ...tracking.rows import Row
from .. import events as kinds
from ..core import Final
from ..events import Event
from ..line.dating import Redating
from ..tracker import Ids
from . import succession
from .state import State, Target, Whereabouts
from .zones import TIME_TOLERANCE_S, Crossing, Edge

LEAST_AWAY_PERIODS = 3  # where periods are long, one missed call is no absence
NO_ROOM = ""  # of a target that is present, and outside every room
_TEXTS = {
    kinds.TARGET_FOUND: "found",
    kinds.TARGET_LOST: "lost",
    kinds.TARGET_WENT_OUT: "went out",
    kinds.ROOM_ENTER: "entered",
    kinds.ROOM_LEAVE: "left",
    kinds.ZONE_ENTER: "entered",
    kinds.ZONE_LEAVE: "left",
}


class RoomRow(NamedTuple):
    """A row of rooms.csv."""

    time_s: float
    target: int
    room: str


class Presence:
    def __init__(
        self,
        site: Site,
        layout: Layout,
        present: dict[int, Target] | None = None,
        gone: dict[int, Target] | None = None,
    ) -> None:
        """It goes on with the two tables that it is given, and changes them in place."""
        self.present = {} if present is None else present
        self.gone = {} if gone is None else gone
        self.names = tag_names(site)
        self._away_s = max(site.presence.away_s, LEAST_AWAY_PERIODS * site.period_s)
        self._listed_tags = {*site.named_tags, *self.names}
        self._takes_any_tag = not site.named_tags
        self._period_s = site.period_s
        self._rooms = {room.name for room in site.rooms}
        bounds_m = layout.field_m if site.nodes.field_m else None
        self._edges = [Edge(zone, site.period_s, bounds_m) for zone in site.zones]
        self._is_tagged = Ids(site).is_tagged
        self._events: list[Event] = []
        self._room_rows: list[RoomRow] = []

    def whereabouts(self) -> dict[int, Whereabouts]:
        """Of those present, the tags that have gone, and the site's tags that have yet to come."""
        unseen = {tag: Whereabouts(self.names.get(tag), tagged=True) for tag in self._listed_tags}
        known = self.gone | self.present
        return unseen | {number: each.whereabouts(self.names.get(number)) for number, each in known.items()}

    def take_room_rows(self) -> list[RoomRow]:
        """Those of the periods since the last call; none on a site without rooms."""
        rows, self._room_rows = self._room_rows, []
        return rows

    def forget_removed(self, now: Final) -> list[Event]:
        """After an edit of the site file: the zones, rooms and tags that it no longer has."""
        self._events = []
        zones = {edge.zone.name for edge in self._edges}
        for number, target in self.present.items():
            for zone in [zone for zone in target.zones if zone not in zones]:
                self._cross(now, number, zone)
            if target.room not in self._rooms:
                self._move(now, number, None)
        for tag in [tag for tag in self.gone if not (self._takes_any_tag or tag in self._listed_tags)]:
            del self.gone[tag]
        return self._events

    def redate(self, redating: Redating) -> None:
        for target in (self.gone | self.present).values():
            if target.seen_utc_s is not None and target.seen_utc_s > redating.after_s:
                target.seen_utc_s += redating.shift_s

    def follow(self, final: Final) -> list[Event]:
        """Take the next period. After a gap in the periods, a target is lost when its time ran out."""
        self._events = []
        before = list(self.present) if self._rooms else []
        self._expire(final, final.time_s - self._period_s)
        rows = {row.target: row for row in final.rows}
        for number in [number for number in self.present if number not in rows]:
            self._miss(final, number)
        for row in final.rows:
            self._take(final, row)
        self._expire(final, final.time_s)
        if self._rooms:
            self._room_rows += [
                RoomRow(final.time_s, number, self._room_of(number))
                for number in sorted({*before, *self.present, *self.gone})
            ]
        return self._events

    def _room_of(self, number: int) -> str:
        return self.present[number].room or NO_ROOM if number in self.present else AWAY_NAME

    def _expire(self, final: Final, until_s: float) -> None:
        last_s = until_s - self._away_s + TIME_TOLERANCE_S
        overdue = [(each.seen_s, number) for number, each in self.present.items() if each.seen_s <= last_s]
        for seen_s, number in sorted(overdue):
            ago_s = 0.0 if until_s == final.time_s else final.time_s - seen_s - self._away_s
            utc_s = None if final.utc_s is None else final.utc_s - ago_s
            self._end(Final(round(final.time_s - ago_s, 3), [], utc_s), number, State.AWAY)

    def _miss(self, final: Final, number: int) -> None:
        target = self.present[number]
        if target.state == State.HEARD and not target.tagged:
            known = (row for row in final.rows if row.target in self.present or self._is_tagged(row))
            if succession.is_merged(target, known):
                self._end(final, number, State.AWAY)
        target.state = State.QUIET
        target.crossings.clear()

    def _take(self, final: Final, row: Row) -> None:
        number = row.target
        if row.gone_out:
            if number in self.present:
                self._end(final, number, State.OUT)
            elif number in self.gone:
                self.gone[number].state = State.OUT
            return
        if number not in self.present:
            if row.unheard_s >= self._away_s - TIME_TOLERANCE_S:
                return
            inherited = self._begin(final, row)
        else:
            inherited = []
        target = self.present[number]
        target.state, target.tagged = State.HEARD, self._is_tagged(row)
        target.seen_s = final.time_s - row.unheard_s
        target.seen_utc_s = None if final.utc_s is None else final.utc_s - row.unheard_s
        target.place = succession.place_of(row)
        self._move(final, number, row.room)
        if self._rooms:
            target.room_probability, target.floor = row.room_probability, row.floor
        for zone in inherited:
            self._cross(final, number, zone)
        for edge in self._edges if target.place else ():
            name = edge.zone.name
            crossing = target.crossings.pop(name, None) or Crossing()
            if edge.is_crossed(crossing, name in target.zones, row, final.time_s):
                self._cross(final, number, name)
            elif crossing.evidence:
                target.crossings[name] = crossing

    def _begin(self, final: Final, row: Row) -> list[str]:
        """Gives the zones of the target that this one carries on."""
        zones = []
        if self.gone.pop(row.target, None) is None and not self._is_tagged(row):
            quiet = {
                n: each for n, each in self.present.items() if each.state == State.QUIET and not each.tagged
            }
            if (earlier := succession.predecessor(row, quiet)) is not None:
                zones = quiet[earlier].zones.copy()
                self._end(final, earlier, State.AWAY)
        self.present[row.target] = Target(final.time_s)
        self._tell(final, row.target, kinds.TARGET_FOUND)
        return zones

    def _end(self, when: Final, number: int, state: State) -> None:
        target = self.present[number]
        for zone in target.zones.copy():
            self._cross(when, number, zone)
        self._move(when, number, None)
        del self.present[number]
        if target.tagged:
            self.gone[number] = Target(target.seen_s, target.seen_utc_s, tagged=True, state=state)
        self._tell(when, number, kinds.TARGET_WENT_OUT if state == State.OUT else kinds.TARGET_LOST)

    def _move(self, when: Final, number: int, room: str | None) -> None:
        target = self.present[number]
        if room != target.room:
            if target.room is not None:
                self._tell(when, number, kinds.ROOM_LEAVE, room=target.room)
            if room is not None:
                self._tell(when, number, kinds.ROOM_ENTER, room=room)
            target.room = room

    def _cross(self, when: Final, number: int, zone: str) -> None:
        zones = self.present[number].zones
        was_inside = zone in zones
        (zones.remove if was_inside else zones.append)(zone)
        self._tell(when, number, kinds.ZONE_LEAVE if was_inside else kinds.ZONE_ENTER, zone=zone)

    def _tell(
        self, when: Final, number: int, kind: str, zone: str | None = None, room: str | None = None
    ) -> None:
        text = " ".join(filter(None, (target_name(self.names, number), _TEXTS[kind], zone or room)))
        self._events.append(Event(when.time_s, when.utc_s, kind, text, number, None, zone, room))

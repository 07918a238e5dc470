"""What `check` says of a site's rooms. Of a site without positions it can say little else."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..provision.node_settings import node_settings
from ..site import Layout, Site
from ..site.rooms import OUTSIDE
from .pace import Pace, find_pace
from .wording import counted, listed


def room_fact(site: Site, layout: Layout) -> str:
    floors = {room.floor for room in site.rooms}
    with_node = len(site.rooms) - len(_without_node(site, layout))
    return f"{counted(len(site.rooms), 'room')} on {counted(len(floors), 'floor')}; {with_node} with a node"


def room_warnings(site: Site, layout: Layout) -> list[str]:
    building, found = layout.building, []
    assert building is not None
    if bare := _without_node(site, layout):
        placed = site.has_positions and building.is_drawn.all()
        effect = "is harder to tell from its neighbours" if placed else "can be named only after `calibrate`"
        found.append(f"no node is in {listed(bare)}; such a room {effect}")
    if outdoors := [layout.labels[node] for node in 1 + np.flatnonzero(layout.room[1:] == OUTSIDE)]:
        found.append(f"node {listed(outdoors)} stands in no room; if it is indoors, check x, y and floor")
    with_door = {room for way in building.ways[: building.door_count] for room in way.rooms}
    if site.doors and (
        doorless := [name for room, name in enumerate(building.names) if room not in with_door]
    ):
        found.append(
            f"no door leads to {listed(doorless)}; such a room is taken to open to all its neighbours"
        )
    if len(site.rooms) > 1 and not (is_joined := building.connected[:OUTSIDE].any(axis=1)).all():
        cut_off = [building.names[room] for room in np.flatnonzero(~is_joined)]
        found.append(f"nobody can walk to {listed(cut_off)}; check the corners, or add a door")
    return found


def _without_node(site: Site, layout: Layout) -> list[str]:
    return [room.name for index, room in enumerate(site.rooms) if index not in layout.room[1:]]


@dataclass(frozen=True)
class RoomsAlone:
    """The survey of a site without positions."""

    site: Site
    layout: Layout
    pace: Pace

    @classmethod
    def of(cls, site: Site, layout: Layout) -> Self:
        node_settings(site, layout)  # refuses what `build`, `flash` and `emulate` would
        return cls(site, layout, find_pace(site, layout, len(layout.ids) - 1, 1))

    def facts(self) -> dict[str, str]:
        return {
            "Rooms": room_fact(self.site, self.layout),
            "Links": "not known without positions; the gateway shows which nodes join",
            "Period": self.pace.fact(self.site.period_s),
        }

    def faults(self) -> list[str]:
        return self.pace.faults(self.site.period_s)

    def warnings(self) -> list[str]:
        return room_warnings(self.site, self.layout)

"""What stands still on a site, as the JSON values that `static/map/` draws."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ...site import Layout, Site
from ...site.layout import floor_plans
from ...site.names import tag_names

if TYPE_CHECKING:
    from ...site.building import Building

Message = dict[str, Any]

_DECIMALS = 3


def site_drawing(site: Site, layout: Layout) -> Message:
    """A node is [id, name, x, y, floor, room, whether it is on mains]."""
    building = layout.building
    rooms = [site.rooms[room].name if room >= 0 else None for room in layout.room.tolist()]
    places = (*layout.xy_m.T.round(_DECIMALS).tolist(), layout.floor.tolist(), rooms)
    is_on_mains = np.isinf(layout.stated_battery_j).tolist()
    plans = [
        {"url": f"plan?floor={floor}", "name": plan.file.name, "box_m": plan.box_m, "floor": floor}
        for floor, plan in floor_plans(site, layout).items()
    ]
    return {
        "has_positions": site.has_positions,
        "field_m": layout.field_m,
        "floors": sorted({*layout.floor.tolist(), *(room.floor for room in site.rooms)}),
        "plans": plans,
        "rooms": [room.model_dump() for room in site.rooms],
        "zones": [zone.model_dump() for zone in site.zones],
        "nodes": list(zip(layout.ids.tolist(), layout.names, *places, is_on_mains, strict=True)),
        "names": list(tag_names(site).items()),
    } | _fabric(building)


def _fabric(building: "Building | None") -> Message:
    walls, doors, stairs = list[Message](), list[Message](), list[Message]()
    if building:
        for wall in building.walls:
            walls += [
                {"floor": wall.floor, "ends_m": ends} for ends in wall.solid_m.round(_DECIMALS).tolist()
            ]
        for way in building.ways:
            floors = building.room_floors[list(way.rooms)].tolist()
            if way.is_stair and way.ends_m is not None:
                ends = zip(floors, way.ends_m.tolist(), strict=True)
                stairs += [{"floor": floor, "at_m": at_m} for floor, at_m in ends]
            elif way.is_placed and way.opening:
                parts = getattr(way.opening, "geoms", [way.opening])
                doors += [{"floor": floors[0], "ends_m": list(part.coords)} for part in parts]
    return {"walls": walls, "doors": doors, "stairs": stairs}

"""What the editor's page can change of a site. Fields are named as in the site's files.

A draft need not be a valid site: the site's own loader judges the files that are made of it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from ..inputs.table import Table
from ..limits import MAX_DOORS, MAX_FLOOR, MAX_NODES, MAX_ROOM_CORNERS, MAX_ROOMS, MAX_TAG
from ..site import Layout, Site
from ..site.layout import floor_plans
from ..site.room_columns import stated_rooms
from ..site.rooms import OUTSIDE, OUTSIDE_NAME, UNKNOWN, find_room

MAX_ZONES = 1000
MAX_ZONE_CORNERS = 1000
MAX_TEXT_CHARACTERS = 4096  # a file's path; the loader has lower limits for names
SHORT_PLAN_KEY = "map.plan"  # the key of a plan that is given there, and not in [[plans]]

Point = tuple[float, float]
Text = Annotated[str, Field(max_length=MAX_TEXT_CHARACTERS)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Item(Strict):
    key: Text  # what it is called in the files as they were read; the page makes one up for a new item

    def values(self) -> dict[str, Any]:
        """Without those that a file leaves to their defaults."""
        return self.model_dump(mode="json", exclude={"key"}, exclude_defaults=True)

    def changes_from(self, old: "Item | None") -> dict[str, Any]:
        """None stands for a value that is to go."""
        before, now = old.values() if old else {}, self.values()
        return {name: now.get(name) for name in now | before if now.get(name) != before.get(name)}


class Plan(Item):
    file: Text
    floor: int = 0
    box_m: tuple[float, float, float, float]


class Room(Item):
    name: Text
    floor: int = 0
    corners_m: list[Point] | None = Field(None, max_length=MAX_ROOM_CORNERS)


class Door(Item):
    between: tuple[Text, Text]
    at_m: Point | None = None
    width_m: float = 0.8


class Zone(Item):
    name: Text
    floor: int | None = None
    corners_m: list[Point] | None = Field(None, max_length=MAX_ZONE_CORNERS)
    centre_m: Point | None = None
    radius_m: float | None = None


class Node(Item):
    node: Text
    x: float | None = None
    y: float | None = None
    z: float | None = None
    heading_deg: float = 0
    room: Text = ""  # only where the node list states it
    floor: int = 0
    sensor: Text = ""
    name: Text = ""


class Sink(Item):
    x: float
    y: float
    floor: int = 0


class Tag(Item):
    id: int
    name: Text = ""
    address: Text = ""


class Draft(Strict):
    """Each field is a list of items, so that the page can treat all alike."""

    plans: list[Plan] = Field([], max_length=2 * MAX_FLOOR + 1)
    rooms: list[Room] = Field([], max_length=MAX_ROOMS)
    doors: list[Door] = Field([], max_length=MAX_DOORS)
    zones: list[Zone] = Field([], max_length=MAX_ZONES)
    sinks: list[Sink] = Field([], max_length=1)
    nodes: list[Node] = Field([], max_length=MAX_NODES)
    tags: list[Tag] = Field([], max_length=MAX_TAG)


AnyItem = TypeVar("AnyItem", bound=Item)


class Difference(NamedTuple):
    changed: dict[str, dict[str, Any]]  # by key
    removed: set[str]
    added: list[dict[str, Any]]

    def __bool__(self) -> bool:
        return any(self)


def difference(old: Sequence[AnyItem], new: Sequence[AnyItem]) -> Difference:
    before = {item.key: item for item in old}
    changed = {item.key: item.changes_from(before[item.key]) for item in new if item.key in before}
    return Difference(
        {key: values for key, values in changed.items() if values},
        before.keys() - changed.keys(),
        [item.values() for item in new if item.key not in before],
    )


def draft_of(site: Site, layout: Layout, node_table: Table | None, folder: Path) -> Draft:
    """Rooms, doors and zones are in the order of their tables. Plans' names are relative to `folder`."""
    sides = [[_room_name(site, find_room(site.rooms, name)) for name in door.between] for door in site.doors]
    x_m, y_m = layout.xy_m[0].tolist()
    return Draft(
        plans=[
            Plan(
                key=str(floor) if plan in site.plans else SHORT_PLAN_KEY,
                file=name_within(folder, plan.file),
                floor=floor,
                box_m=plan.box_m,
            )
            for floor, plan in floor_plans(site, layout).items()
        ],
        rooms=[Room(key=room.name, **room.model_dump()) for room in site.rooms],
        doors=[
            Door(key=key, **door.model_dump() | {"between": between})
            for key, between, door in zip(_counted(map(" to ".join, sides)), sides, site.doors, strict=True)
        ],
        zones=[Zone(key=zone.name, **zone.model_dump(include={*Zone.model_fields})) for zone in site.zones],
        sinks=[Sink(key="sink", x=x_m, y=y_m, floor=int(layout.floor[0]))] if site.has_positions else [],
        nodes=list(_nodes(site, layout, node_table)),
        tags=tags_of(site),
    )


def tags_of(site: Site) -> list[Tag]:
    drivers = [sensor.driver for sensor in site.sensor_table if sensor.driver]
    addresses = {tag: address for driver in drivers[::-1] for tag, address in driver.addresses.items()}
    names = {tag.id: tag.name or "" for tag in site.tags}
    return [
        Tag(key=str(tag), id=tag, name=names.get(tag, ""), address=addresses.get(tag, ""))
        for tag in sorted(site.named_tags | names.keys())
    ]


def name_within(folder: Path, path: Path) -> str:
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def _nodes(site: Site, layout: Layout, table: Table | None) -> Iterator[Node]:
    rooms: dict[str, int] = {}
    if table is not None and site.rooms:
        rooms = dict(zip(table.labels("node"), stated_rooms(site, table).tolist(), strict=True))
    sensors = ["", *site.sensors]
    for index, label in enumerate(layout.labels[1:], 1):
        x_m, y_m = layout.xy_m[index].tolist() if site.has_positions else (None, None)
        yield Node(
            key=label,
            node=label,
            x=x_m,
            y=y_m,
            z=layout.z_m[index],
            heading_deg=layout.heading_deg[index],
            room=_room_name(site, rooms.get(label, UNKNOWN)),
            floor=int(layout.floor[index]),
            sensor=sensors[layout.sensor[index]],
            name="" if layout.names[index] == label else layout.names[index],
        )


def _room_name(site: Site, room: int) -> str:
    return site.rooms[room].name if room >= 0 else OUTSIDE_NAME if room == OUTSIDE else ""


def _counted(names: Iterable[str]) -> Iterator[str]:
    """Two rooms may have several doors between them."""
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        yield f"{name}, {seen[name]}"

"""Writes the difference between two drafts into a site file's text."""

from typing import Any

from ..site import Site
from ..site.rooms import room_key
from .draft import SHORT_PLAN_KEY, Difference, Draft, Tag, difference
from .toml_text import TomlText

KeyPath = tuple[str, ...]


def apply_draft(text: TomlText, site: Site, old: Draft, new: Draft) -> None:
    """`site` and `old` are what the text holds."""
    for name in ("rooms", "doors", "zones"):
        before = getattr(old, name)
        text.change_tables(name, [item.key for item in before], difference(before, getattr(new, name)))
    _apply_plans(text, site, old, new)
    _apply_tag_names(text, site, new)
    _apply_tag_addresses(text, site, old.tags, new.tags)
    _rename_bedrooms(text, old, new)
    for sink in new.sinks:
        changes = sink.changes_from(old.sinks[0] if old.sinks else None)
        if changes.keys() & {"x", "y"}:
            text.put(("nodes", "sink_m"), [sink.x, sink.y])
        # Unset, it is the ground floor, and which that is depends on the rooms.
        if "floor" in changes or (sink.floor != ground_floor(new) and site.nodes.sink_floor is None):
            text.put(("nodes", "sink_floor"), sink.floor)


def ground_floor(draft: Draft) -> int:
    return min((room.floor for room in draft.rooms), key=lambda floor: (abs(floor), floor < 0), default=0)


def sensor_paths(site: Site) -> list[KeyPath]:
    """Of each entry of `Site.sensor_table`."""
    return [("sensor",), *(("sensors", name) for name in site.sensors)]


def tag_key(site: Site) -> str | None:
    """The key of `[sensor.driver]` under which this site lists its tags, if any."""
    keys = {key for sensor in site.sensor_table if sensor.driver for key in sensor.driver.part.keys}
    return "tags" if site.tag_boards else "addresses" if "addresses" in keys else None


def _apply_plans(text: TomlText, site: Site, old: Draft, new: Draft) -> None:
    found = difference(old.plans, new.plans)
    if SHORT_PLAN_KEY in found.removed | found.changed.keys():
        plan = next((plan for plan in new.plans if plan.key == SHORT_PLAN_KEY), None)
        text.put(("map", "plan"), plan and plan.file)
        text.put(("map", "plan_m"), plan and list(plan.box_m))
    found.removed.discard(SHORT_PLAN_KEY)
    found.changed.pop(SHORT_PLAN_KEY, None)
    text.change_tables("plans", [str(plan.floor) for plan in site.plans], found)


def _apply_tag_names(text: TomlText, site: Site, new: Draft) -> None:
    listed = {tag.id: tag.name or "" for tag in site.tags}
    wanted = {tag.id: tag.name for tag in new.tags}
    found = Difference(
        {str(tag): {"name": name or None} for tag, name in wanted.items() if name != listed.get(tag, name)},
        {str(tag) for tag in listed.keys() - wanted.keys()},
        [{"id": tag, "name": name} for tag, name in wanted.items() if name and tag not in listed],
    )
    text.change_tables("tags", [str(tag) for tag in listed], found)


def _apply_tag_addresses(text: TomlText, site: Site, old: list[Tag], new: list[Tag]) -> None:
    """A new tag joins the drivers of the first part that lists tags; an old one stays with its own."""
    key, before, after = tag_key(site), {tag.id: tag for tag in old}, {tag.id: tag for tag in new}
    drivers = [
        ((*path, "driver"), sensor.driver)
        for path, sensor in zip(sensor_paths(site), site.sensor_table, strict=True)
        if sensor.driver and {"tags", "addresses"} & {*sensor.driver.part.keys}
    ]
    takers = sorted(
        (driver for _, driver in drivers if key in driver.part.keys), key=lambda driver: driver.takes_any_tag
    )
    for path, driver in drivers:
        takes_new = driver.name == takers[0].name
        if driver.tags:
            kept = [tag for tag in driver.tags if tag in after]
            text.put((*path, "tags"), kept + [tag for tag in after if takes_new and tag not in before])
            continue
        for tag in sorted(before.keys() | after.keys()):
            was, address = (tags[tag].address if tag in tags else "" for tags in (before, after))
            if address != was and (tag in driver.addresses or (takes_new and not was)):
                written = (each for each in text.get((*path, "addresses")) if int(each) == tag)
                text.put((*path, "addresses", next(written, str(tag))), address or None)


def _rename_bedrooms(text: TomlText, old: Draft, new: Draft) -> None:
    names: dict[str, Any] = dict.fromkeys(room_key(room.key) for room in old.rooms)
    names |= {room_key(room.key): room.name for room in new.rooms}
    for table in (text.get(["target"]), *text.get(["targets"])):
        if "sleeps_in" in table and (key := room_key(str(table["sleeps_in"]))) in names:
            if names[key] is None:
                del table["sleeps_in"]
            elif room_key(names[key]) != key:
                table["sleeps_in"] = names[key]

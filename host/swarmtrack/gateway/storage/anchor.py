"""Keeps with a folder's rows where on Earth their metres are."""

from ...errors import InputError
from ...site import Layout, Site
from ...site.outputs import Map
from .database import Database


def keep_map(database: Database, site: Site, layout: Layout) -> None:
    """A new `[map]` corrects the old one. But metres that count from the sink would move with it."""
    old, new = Map(**database.meta("map", {})), layout.map
    is_from_sink = site.map.latitude is None and new.latitude is not None and new.at_m == (*layout.xy_m[0],)
    has_moved = old.latitude is not None and (old.latitude, old.longitude) != (new.latitude, new.longitude)
    if is_from_sink and has_moved and database.first_time_s() is not None:
        raise InputError(
            f"{database.path}: its rows count from another place than the sink's. To keep that origin, give "
            f"[map] latitude = {old.latitude}, longitude = {old.longitude}, at_m = {list(old.at_m)}; "
            "or start a new folder"
        )
    database.put_meta("map", new.model_dump(mode="json"))

"""Saves a run's world as a recording."""

from pathlib import Path

from ..site import Layout, Site
from ..site.recording import Readings, write_readings, write_truth
from .rows import TARGET_COLUMN, as_readings, as_truth
from .world import World


def write_world(site: Site, layout: Layout, world: World, folder: Path) -> None:
    readings = (Readings(*as_readings(rows)) for rows in world.reading_rows.chunks())
    write_readings(site, layout, readings, world.tag_names, folder, tagged=bool(world.tags.any()))
    if (truth := world.truth_rows) is not None:
        named = bool(truth.distinct(TARGET_COLUMN).any())
        write_truth(site, map(as_truth, truth.chunks()), world.tag_names, folder, named=named)

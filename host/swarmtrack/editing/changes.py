"""From a draft to the new contents of a site's files."""

import math
import tempfile
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..site import Layout, Site
from ..site.power_columns import MAINS
from ..site.rooms import OUTSIDE, OUTSIDE_NAME, find_room
from ..site.survey import Survey, load_survey, write_survey
from .draft import Difference, Draft, difference
from .files import Contents, SiteFiles
from .pictures import Pictures
from .site_text import apply_draft, ground_floor

SAME_PLACE_M = 0.5  # a node that is moved further hears otherwise than it did in a survey


def drafted_contents(files: SiteFiles, draft: Draft) -> Contents:
    """Of those files that change, but for new plans."""
    if lacking := what_is_lacking(files, draft):
        raise InputError(f"the site needs {lacking}")
    if draft.sinks != files.draft.sinks and files.why_nodes_are_fixed and files.node_table is not None:
        raise InputError(files.why_nodes_are_fixed)
    changed = drafted_site_file(files, draft) | files.with_nodes(_node_difference(files, draft))
    return changed | _carried_survey(files, draft, changed)


def what_is_lacking(files: SiteFiles, draft: Draft) -> str:
    return "a sink" if files.site.has_positions and not draft.sinks else "" if draft.nodes else "a node"


def drafted_site_file(files: SiteFiles, draft: Draft) -> Contents:
    text = files.toml()
    apply_draft(text, files.site, files.draft, draft)
    return files.with_toml(text)


def new_plans(files: SiteFiles, draft: Draft, pictures: Pictures) -> Contents:
    held = {files.path.parent / plan.file: pictures.unsaved(plan.file) for plan in draft.plans}
    return {path: data for path, data in held.items() if data is not None and not path.exists()}


def survey_bytes(site: Site, layout: Layout, survey: Survey) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        write_survey(site, layout, survey, path := Path(folder, "survey.csv"))
        return path.read_bytes()


def _node_difference(files: SiteFiles, draft: Draft) -> Difference:
    old, table = files.draft, files.node_table
    found = difference(old.nodes, draft.nodes)
    before, ground = {node.key: node for node in old.nodes}, ground_floor(draft)
    added = iter(found.added)
    for node in draft.nodes:
        values = found.changed.get(node.key, {}) if node.key in before else next(added)
        # A floor goes without saying in a room, and on the ground floor.
        if node.key not in before or values.keys() & {"floor", "room"} or ground != ground_floor(old):
            is_implied = node.floor == ground or any(room.name == node.room for room in draft.rooms)
            values["floor"] = None if is_implied else node.floor
            if node.key in before:
                found.changed[node.key] = values
    # A home's nodes are plugged in, and so is one more among those that all are.
    if files.layout is None or np.isinf(files.layout.stated_battery_j[1:]).all():
        for values in found.added:
            values["power"] = MAINS
    if table is not None and draft.sinks != old.sinks:  # a list may repeat the sink's place
        for label in (label for label in table.labels("node") if not label.strip("0")):
            found.changed[label] = {"x": draft.sinks[0].x, "y": draft.sinks[0].y}
    return found


def _carried_survey(files: SiteFiles, draft: Draft, changed: Contents) -> Contents:
    """A survey follows its rooms' new names, and forgets what no longer holds."""
    path, layout = files.site.tracking.survey, files.layout
    if path is None or layout is None:
        return {}
    old = load_survey(files.site, layout)
    names = {room.key: room.name for room in draft.rooms}
    old_names = [files.site.rooms[room].name for room in old.room.tolist()]
    now = {node.key: node for node in draft.nodes}
    stays = [
        node.key
        for node in files.draft.nodes
        if (new := now.get(node.key))
        and (new.floor, new.sensor) == (node.floor, node.sensor)
        and math.dist((new.x or 0, new.y or 0), (node.x or 0, node.y or 0)) <= SAME_PLACE_M
        and (files.site.has_positions or names.get(node.room) == new.room)
    ]
    if len(stays) == len(files.draft.nodes) and all(names.get(name) == name for name in old_names):
        return {}
    empty = {path: survey_bytes(files.site, layout, Survey.empty(layout))}
    with files.tried(changed | empty) as (site, new_layout):
        level = np.full((len(old_names), len(new_layout.ids)), np.nan)
        for label in stays:
            level[:, new_layout.find(label)] = old.level[:, layout.find(label)]
        rooms = np.array(
            [find_room(site.rooms, names.get(name, OUTSIDE_NAME)) for name in old_names], np.int64
        )
        survey = Survey(rooms, old.xy_m, old.seconds, level).take(rooms != OUTSIDE)
        return {path: survey_bytes(site, new_layout, survey)}

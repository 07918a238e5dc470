"""The picture of a site without positions: its rooms in a ring, with their nodes and doors."""

from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from ..run.style import BLIND, INK, MUTED, STYLE
from ..site.rooms import OUTSIDE, OUTSIDE_NAME
from . import battery_picture
from .batteries import Batteries
from .room_survey import RoomsAlone
from .wording import listed


def draw_rooms(survey: RoomsAlone, title: str, path: Path, batteries: Batteries | None = None) -> None:
    layout, building = survey.layout, survey.layout.building
    assert building is not None
    doors = building.ways[: building.door_count]
    rooms = [*range(len(building.names)), *[OUTSIDE] * any(OUTSIDE in door.rooms for door in doors)]
    turns = np.linspace(0, 2 * np.pi, len(rooms), endpoint=False)
    places = np.column_stack([np.sin(turns), np.cos(turns)])
    with mpl.rc_context(STYLE):  # type: ignore[arg-type]
        heights = [7.0] + [battery_picture.HEIGHT_IN] * bool(batteries and batteries.groups)
        figure = Figure(figsize=(9, sum(heights)), dpi=100, layout="constrained")
        figure.suptitle(title, x=0.02, ha="left", size=15, weight="bold")
        axes, *below = figure.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0]
        if batteries and below:
            battery_picture.draw_lives(below[0], batteries)
        for door in doors:
            axes.plot(*places[list(door.rooms)].T, color=MUTED, linestyle="--" if door.is_stair else "-")
        for room, (x, y) in zip(rooms, places, strict=True):
            nodes = listed([layout.labels[node] for node in 1 + np.flatnonzero(layout.room[1:] == room)])
            text = OUTSIDE_NAME if room == OUTSIDE else building.names[room]
            is_bare = room != OUTSIDE and not nodes
            text += "\nno node" if is_bare else f"\nnode {nodes}" * bool(nodes)
            box = {"boxstyle": "round,pad=0.6", "facecolor": "white", "edgecolor": BLIND if is_bare else INK}
            axes.text(x, y, text, ha="center", va="center", bbox=box)
        joined = "Lines are doors" if doors else "No doors are given, so any room may lead to any other"
        axes.set(xlim=(-1.3, 1.3), ylim=(-1.2, 1.2), title=f"{survey.facts()['Rooms']}. {joined}")
        axes.set_axis_off()
        figure.savefig(path)

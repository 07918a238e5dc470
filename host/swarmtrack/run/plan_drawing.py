"""A floor's plan, as every picture draws it."""

from collections.abc import Sequence

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from shapely.plotting import patch_from_polygon

from ..site.building import Building
from .style import INK, MUTED

MAX_LABELLED_ROOMS = 30  # on a floor


def draw_plan(axes: Axes, building: Building, floor: int, fills: Sequence[str] = ()) -> None:
    """Walls with their doorways, stairs and names. `fills` has a colour for each room, or none."""
    rooms = np.flatnonzero(building.is_drawn & (building.room_floors == floor)).tolist()
    for room in rooms:
        shape = building.shapes[room]
        if fills:
            axes.add_patch(
                patch_from_polygon(shape, facecolor=fills[room], alpha=0.35, linewidth=0, zorder=0)
            )
        if len(rooms) <= MAX_LABELLED_ROOMS:
            x_m, y_m = building.inside(shapely.get_coordinates(shape.centroid)[0], room)
            behind = {"facecolor": "white", "alpha": 0.7, "pad": 1, "linewidth": 0}
            axes.text(x_m, y_m, building.names[room], size=8, ha="center", va="center", bbox=behind, zorder=5)
    walls = [wall for wall in building.walls if wall.floor == floor]
    # A wall with a door of unknown place is only dotted.
    for pieces_m, style in (
        ([wall.solid_m for wall in walls], ":"),
        ([wall.barrier_m for wall in walls], "-"),
    ):
        lines_m = [piece_m for each in pieces_m for piece_m in each]
        axes.add_collection(
            LineCollection(
                lines_m, colors=INK, linewidths=1.6 if style == "-" else 1, linestyles=style, zorder=2
            )
        )
    for way in building.ways:
        if way.is_stair and way.is_placed and way.ends_m is not None:
            for end, other in ((0, 1), (1, 0)):
                if way.rooms[end] in rooms:
                    marker = "^" if building.room_floors[way.rooms[other]] > floor else "v"
                    axes.plot(*way.ends_m[end], marker, color=MUTED, mfc="white", ms=8, zorder=6)

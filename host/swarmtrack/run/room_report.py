"""The panels of report.png for a site with rooms: each floor, and a timeline of true and found rooms."""

import math
from dataclasses import dataclass

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgba_array
from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from swarmtrack_emulator.nearby import Floats, Indices

from ..site.rooms import AWAY_NAME, OUTSIDE, UNKNOWN
from .excerpts import MAX_ROWS, target_label, thinned
from .plan_drawing import draw_plan
from .result import Run
from .room_scoring import followed_targets, is_right, named_rooms
from .rows import as_truth
from .style import FAINT, INK, MUTED, TRACKS, WRONG
from .targets import in_parts, periods_within
from .terminal import time_unit
from .true_places import WINDOW_PERIODS, TruePlaces

MAX_MOMENTS = 2000  # in a timeline; a longer run is sampled
MAX_TIMELINES = 8
MAX_FLOORS = 9
_SHADES = [to_hex(mpl.colormaps["tab20"](number)) for number in range(20)]
# The strong shades first. Red marks mistakes, and grey those who are away.
_ROOM_COLOURS = [_SHADES[number] for number in (0, 2, 4, 8, 10, 12, 16, 18, 5, 3, 9, 11, 13, 17, 19, 1)]


@dataclass(frozen=True)
class _Timeline:
    label: str
    found: Indices
    true: Indices  # UNKNOWN where there is no truth


def draw_floors(figure: SubFigure, run: Run) -> None:
    layout, building = run.layout, run.layout.building
    assert building is not None
    floors = building.drawn_floors[-MAX_FLOORS:]
    columns = math.ceil(len(floors) / 3)
    grid = figure.add_gridspec(math.ceil(len(floors) / columns), columns)
    track, _, stride = thinned(run)
    found = named_rooms(_sampled(run, stride), run.site.period_s, is_lone=False)
    keys = zip((track[:, 0] / run.site.period_s).round().tolist(), track[:, 1].tolist(), strict=True)
    rooms = np.array([found.get((int(period), int(target)), UNKNOWN) for period, target in keys], np.int64)
    track_floors = np.where(rooms >= 0, building.room_floors[rooms.clip(0)], building.ground_floor)
    colours = np.take(TRACKS, np.unique(track[:, 1], return_inverse=True)[1], mode="wrap")
    truth = as_truth(run.world.truth_rows.rows(0, MAX_ROWS)) if run.world.truth_rows else None
    low_m, high_m = np.reshape(layout.field_m, (2, 2))
    (x0, y0), (x1, y1) = low_m - max(high_m - low_m) / 25, high_m + max(high_m - low_m) / 25
    for number, floor in enumerate(floors):
        axes = figure.add_subplot(grid[number])
        draw_plan(axes, building, floor, _colours(run))
        for target in np.unique(truth.target) if truth else ():
            assert truth is not None and truth.floor is not None
            path_m = np.where(np.equal(truth.floor, floor)[:, None], truth.xy_m, np.nan)[
                truth.target == target
            ]
            axes.plot(*path_m.T, color=MUTED, linewidth=0.5, zorder=3)
        here = track_floors == floor
        axes.scatter(track[here, 2], track[here, 3], s=4, c=colours[here], alpha=0.5, linewidths=0, zorder=4)
        nodes_m = layout.xy_m[1:][layout.floor[1:] == floor]
        axes.scatter(nodes_m[:, 0], nodes_m[:, 1], s=30, color=INK, edgecolors="white", zorder=6)
        axes.set(xlim=(x0, x1), ylim=(y0, y1), aspect="equal", title=f"Floor {floor}")
        axes.xaxis.set_major_formatter("{x:g} m")
    handles = [Line2D([], [], color=INK, marker="o", linestyle="", label="node")]
    handles += [Line2D([], [], color=MUTED, linewidth=0.5, label="truth")] if truth else []
    handles += [
        Line2D([], [], color=colour, marker=".", linestyle="", label=target_label(run, int(target)))
        for colour, target in zip(TRACKS[:MAX_TIMELINES], np.unique(track[:, 1]), strict=False)
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=5, columnspacing=1, handletextpad=0.3)


def draw_timelines(axes: Axes, run: Run) -> None:
    periods = periods_within(run.site.period_s, 0, run.duration_s)
    timelines = _timelines(run, periods[:: math.ceil(len(periods) / MAX_MOMENTS)])
    palette = to_rgba_array([*_colours(run), "white", FAINT])  # UNKNOWN and OUTSIDE count from the end
    unit_s, unit = time_unit(run.duration_s)
    end = max(run.duration_s, run.site.period_s) / unit_s
    ticks, is_scored = {}, False
    for top, timeline in enumerate(timelines):
        strips = [(palette[timeline.found], 0.5, 0.8)]
        ticks[top + 0.65] = f"{timeline.label}, found"
        if (timeline.true != UNKNOWN).any():
            is_fine = (timeline.true == UNKNOWN) | list(map(is_right, timeline.true, timeline.found))
            marks = to_rgba_array([WRONG, "white"])[is_fine.astype(int)]
            strips += [(palette[timeline.true], 0.1, 0.4), (marks, 0.415, 0.485)]
            ticks[top + 0.25], is_scored = f"{timeline.label}, true", True
        for strip, upper, lower in strips:
            axes.imshow(strip[None], extent=(0, end, top + lower, top + upper), aspect="auto")
    axes.set_yticks(list(ticks), list(ticks.values()), color=INK)
    axes.set(title="Rooms", xlabel=f"time ({unit})", xlim=(0, end), ylim=(max(len(timelines), 1), 0))
    axes.spines["left"].set_visible(False)
    axes.tick_params(left=False)
    shown = {room for timeline in timelines for room in (*timeline.found.tolist(), *timeline.true.tolist())}
    names = dict(enumerate(room.name for room in run.site.rooms)) | {OUTSIDE: AWAY_NAME}
    handles = [Patch(color=tuple(palette[room]), label=name) for room, name in names.items() if room in shown]
    handles = handles[: len(_ROOM_COLOURS) + 1] + [Patch(color=WRONG, label="wrong")] * is_scored
    axes.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1), handlelength=1)


def _colours(run: Run) -> list[str]:
    return [_ROOM_COLOURS[room % len(_ROOM_COLOURS)] for room in range(len(run.site.rooms))]


def _sampled(run: Run, stride: int) -> list[tuple[float, float, float]]:
    """The found rooms of one period in so many."""
    parts: list[Floats] = [
        rows[(rows[:, 0] / run.site.period_s).round() % stride == 0] for rows in run.room_rows.chunks()
    ]
    return [(time_s, target, room) for rows in parts for time_s, target, room in rows.tolist()]


def _timelines(run: Run, periods: range) -> list[_Timeline]:
    """Of the targets that the truth knows; else of those that were found, the tags first."""
    period_s, true = run.site.period_s, dict[tuple[int, int], int]()
    followed: dict[int, int | None] = {}
    if run.world.truth_rows:
        places = TruePlaces(run.world.truth_rows, period_s)
        followed = followed_targets(places, run.world)
        for part in in_parts(periods, max(1, WINDOW_PERIODS // periods.step)):
            known = places.during(range(part[0], part[-1] + 1))
            keys = zip(known.period.tolist(), known.target.tolist(), strict=True)
            true |= {key: room for key, room in zip(keys, known.room.tolist(), strict=True) if key[0] in part}
    found = named_rooms(_sampled(run, periods.step), period_s, None in followed.values())
    if not followed:
        ids = sorted(
            {target for _, target in found}, key=lambda target: (target not in run.world.tags, target)
        )
        followed, true = dict(zip(ids, ids, strict=True)), {}
    return [
        _Timeline(
            target_label(run, own) if own else "target",
            np.array([found.get((period, own or 0), OUTSIDE) for period in periods]),
            np.array([true.get((period, target), UNKNOWN) for period in periods]),
        )
        for target, own in list(followed.items())[:MAX_TIMELINES]
    ]

"""report.png: the field with truth, track and uncertainty; error over time; energy by kind of message."""

import math
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import NDArray

from swarmtrack_protocol import kinds

from ..writing.picture import Picture
from .battery_panel import draw_batteries
from .excerpts import Excerpt, excerpt, radio_work, target_label, thinned
from .result import Run
from .scoring import CHI2_95
from .spool import Floats
from .style import BUSY, FAINT, INK, MUTED, NODE, STYLE, TRACKS
from .terminal import accuracy, has_real_batteries, headline, key_figures, room_accuracy, time_unit
from .true_places import SETTLE_S

CLOSE_UP_DEVIATIONS = 12
CLOSE_UP_PERIODS = 8  # each way
MAX_ELLIPSES = 400
FULL_STRENGTH_DEPTH = 2  # so many ellipses over one place still let the track show
MAX_NAMED_TRACKS = 20
MAX_SHADED_TRACKS = 3  # more bands of reported error would hide each other
GAP_PERIODS = 1.5


def draw_report(run: Run, path: Path) -> None:
    report(run).savefig(path, pil_kwargs={"compress_level": 3})


def report(run: Run) -> Picture:
    with mpl.rc_context(STYLE):  # type: ignore[arg-type]
        figure = Picture(STYLE, figsize=(12.8, 7.2), dpi=110)
        figure.text(0.05, 0.945, headline(run.summary), size=16, weight="bold")
        if run.site.rooms:
            _draw_home(figure, run)
        else:
            _draw_open_site(figure, run)
    return figure


def _draw_open_site(figure: Figure, run: Run) -> None:
    figure.text(0.05, 0.905, key_figures(run.summary), size=12, color=MUTED)
    part = excerpt(run)
    _draw_field(figure, figure.add_axes((0.05, 0.125, 0.46, 0.75)), run, part)
    _draw_error(figure.add_axes((0.565, 0.575, 0.415, 0.275)), run)
    _draw_close_up(figure.add_axes((0.565, 0.125, 0.18, 0.32)), part, run.site.period_s, run.world.tags)
    energy_axes = figure.add_axes((0.83, 0.125, 0.15, 0.32))
    if has_real_batteries(run.summary):
        draw_batteries(energy_axes, run, BUSY, TRACKS[0])
    else:
        _draw_energy(energy_axes, run)


def _draw_home(figure: Figure, run: Run) -> None:
    from .room_report import draw_floors, draw_timelines  # only sites with rooms wait for shapely

    assert run.layout.building is not None
    subtitle = room_accuracy(run.summary["rooms"]) if "rooms" in run.summary else accuracy(run.summary)
    figure.text(0.05, 0.905, subtitle, size=12, color=MUTED)
    figure.set_layout_engine("constrained")
    body = figure.add_subfigure(figure.add_gridspec(2, height_ratios=(0.11, 0.89))[1])
    if run.site.has_positions and run.layout.building.is_drawn.any():
        halves = body.add_gridspec(1, 2, width_ratios=(1, 2))
        plans, body = body.add_subfigure(halves[0]), body.add_subfigure(halves[1])
        draw_floors(plans, run)
    if not run.site.has_positions:
        draw_timelines(body.subplots(), run)
        return
    timelines, errors = body.subplots(2, height_ratios=(2.2, 1))
    draw_timelines(timelines, run)
    _draw_error(errors, run)


def _tracks(track: Floats) -> list[tuple[int, str, NDArray[np.int64]]]:
    """Each track's id, colour and rows."""
    ids = track[:, 1].astype(np.int64)
    order = np.argsort(ids, kind="stable")
    names, starts = np.unique(ids[order], return_index=True)
    groups = np.split(order, starts[1:])
    return [(int(name), TRACKS[number % len(TRACKS)], groups[number]) for number, name in enumerate(names)]


def _broken(times_s: Floats, values: Floats, period_s: float) -> Floats:
    """With a gap in the line wherever a row is missing."""
    return np.insert(values, (np.diff(times_s) > GAP_PERIODS * period_s).nonzero()[0] + 1, np.nan, axis=0)


def _draw_field(figure: Figure, axes: Axes, run: Run, part: Excerpt) -> None:
    layout, track, truth = run.layout, part.track, part.truth
    if part.span_s is not None:
        axes.text(
            0.015,
            0.98,
            "Paths from {:,.0f} to {:,.0f} s".format(*part.span_s),
            va="top",
            backgroundcolor="white",
            transform=axes.transAxes,
            zorder=7,
        )
    ends, busy = radio_work(run)
    axes.add_collection(LineCollection(list(layout.xy_m[ends]), colors=BUSY, linewidths=0.8, alpha=0.4))
    x_m, y_m = layout.xy_m.T
    size = min(28, max(1.5, 2600 / len(layout.ids)))
    axes.scatter(x_m[~busy], y_m[~busy], s=size, color=NODE, linewidths=0, zorder=2)
    axes.scatter(x_m[busy], y_m[busy], s=size * 1.3, color=BUSY, linewidths=0, zorder=2)
    axes.scatter(x_m[0], y_m[0], s=70, marker="s", color=INK, edgecolors="white", zorder=6)

    tracks = _tracks(track)
    stride = math.ceil(len(track) / MAX_ELLIPSES)
    shown = [_apart(track[rows[::stride]]) for _, _, rows in tracks]
    strength = _strength(np.vstack(shown)) if shown else 1
    for (name, colour, rows), ellipses in zip(tracks, shown, strict=True):
        line_m = _broken(track[rows, 0], track[rows, 2:4], run.site.period_s)
        axes.plot(
            *line_m.T, color=colour, linewidth=2.2 if stride < 3 else 1.2, solid_capstyle="round", zorder=4
        )
        _draw_ellipses(axes, ellipses, colour, strength)
        if 1 < len(tracks) <= MAX_NAMED_TRACKS:
            axes.annotate(
                target_label(run, name),
                line_m[-1],
                (4, 4),
                textcoords="offset points",
                color=colour,
                weight="bold",
            )
    if truth is not None:
        for target in np.unique(truth.target):
            path_m = truth.xy_m[truth.target == target]
            axes.plot(
                *path_m.T,
                color=INK,
                linewidth=0.8,
                dashes=(4, 4),
                marker="o",
                markevery=[0],
                markersize=4,
                zorder=5,
            )

    corners_m = np.vstack([np.reshape(layout.field_m, (2, 2)), truth.xy_m if truth else track[:, 2:4]])
    low_m, high_m = corners_m.min(axis=0), corners_m.max(axis=0)
    # The view has the shape of the axes, and a stray row does not widen it.
    half_m = 0.52 * max((high_m - low_m) / (1.09, 1)) * np.array([1.09, 1]) + 1e-3
    (x0, y0), (x1, y1) = (low_m + high_m) / 2 - half_m, (low_m + high_m) / 2 + half_m
    axes.set(xlim=(x0, x1), ylim=(y0, y1), aspect="equal", xlabel="x (m)", ylabel="y (m)")
    handles = [
        Line2D([], [], color=TRACKS[0], linewidth=2.2, label="track"),
        Patch(color=TRACKS[0], alpha=0.2, label="95% ellipse"),
        Line2D([], [], color=BUSY, marker="o", markersize=4, linewidth=0.6, label="nodes and links at work"),
        Line2D([], [], color=NODE, marker="o", markersize=4, linestyle="", label="other nodes"),
        Line2D([], [], color=INK, marker="s", linestyle="", label="sink"),
    ]
    if truth is not None:
        handles.insert(0, Line2D([], [], color=INK, linewidth=0.8, dashes=(4, 4), label="truth"))
    figure.legend(handles=handles, loc="lower left", bbox_to_anchor=(0.04, 0.005), ncols=6, columnspacing=1.2)


def _draw_close_up(axes: Axes, part: Excerpt, period_s: float, tags: NDArray[np.int64]) -> None:
    """A few periods from the middle of the longest track, where the ellipses are large enough to see."""
    track, truth = part.track, part.truth
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_visible(bool(len(track)))
    if not len(track):
        return
    name, colour, rows = max(_tracks(track), key=lambda each: len(each[2]))
    middle = track[rows[len(rows) // 2]]
    half_m = CLOSE_UP_DEVIATIONS * math.sqrt(max(middle[6] + middle[8], 1e-8))
    half_m = min(max(half_m, 1.3 * math.hypot(*middle[4:6]) * period_s), 3 * half_m)
    shown = track[rows[max(len(rows) // 2 - CLOSE_UP_PERIODS, 0) : len(rows) // 2 + CLOSE_UP_PERIODS]]
    _draw_ellipses(axes, shown, colour, _strength(shown))
    axes.plot(shown[:, 2], shown[:, 3], color=colour, linewidth=1.2, marker="o", markersize=3.5, zorder=4)
    if truth is not None:
        during = (shown[0, 0] <= truth.time_s) & (truth.time_s <= shown[-1, 0])
        targets = np.unique(truth.target[during])
        for target in [name] if name in tags and name in targets else targets:
            path_m = truth.xy_m[during & (truth.target == target)]
            axes.plot(*path_m.T, color=INK, linewidth=0.8, marker="+", markersize=6, zorder=5)
    x_m, y_m = middle[2:4]
    axes.set(
        xlim=(x_m - half_m, x_m + half_m),
        ylim=(y_m - half_m, y_m + half_m),
        xlabel=f"{float(f'{2 * half_m:.3g}'):,g} m",
    )
    unit_s, unit = time_unit(middle[0])
    axes.set_title(f"Close-up at {middle[0] / unit_s:.4g} {unit}")


def _apart(rows: Floats) -> Floats:
    """Only the first of rows that follow each other within a deviation, as those of a still target do."""
    kept = [0]
    for row, (x_m, y_m, _, _, sxx, _, syy) in enumerate(rows[:, 2:9].tolist()):
        if math.dist((x_m, y_m), rows[kept[-1], 2:4]) ** 2 > (sxx + syy) / 2:
            kept.append(row)
    return rows[kept]


def _strength(rows: Floats) -> float:
    """Ellipses that pile up, as in a small room, are drawn fainter, or they would hide the track."""
    apart_m = np.linalg.norm(rows[:, None, 2:4] - rows[:, 2:4], axis=2)
    radius_m = np.sqrt(CHI2_95 * np.sqrt(np.maximum(rows[:, 6] * rows[:, 8] - rows[:, 7] ** 2, 0)))
    return min(1.0, FULL_STRENGTH_DEPTH / float(np.median((apart_m <= radius_m).sum(axis=1))))


def _draw_ellipses(axes: Axes, rows: Floats, colour: str, strength: float) -> None:
    sxx, sxy, syy = rows[:, 6:9].T
    spread_m2 = np.hypot((sxx - syy) / 2, sxy)
    width_m, height_m = (
        2 * np.sqrt(CHI2_95 * np.maximum((sxx + syy) / 2 + s, 0)) for s in (spread_m2, -spread_m2)
    )
    angle_deg = np.degrees(np.arctan2(2 * sxy, sxx - syy) / 2)
    ellipses = EllipseCollection(
        width_m, height_m, angle_deg, units="xy", offsets=rows[:, 2:4], offset_transform=axes.transData
    )
    ellipses.set(
        facecolor=(colour, 0.12 * strength), edgecolor=(colour, 0.35 * strength), linewidth=0.5, zorder=3
    )
    axes.add_collection(ellipses, autolim=False)


def _draw_error(axes: Axes, run: Run) -> None:
    (track, error_m, stride), period_s = thinned(run), run.site.period_s
    score = run.score if run.score and run.score.coverages else None  # a truth may give only rooms
    axes.set_title("Position error (m)" if score else "Reported uncertainty (m)")
    unit_s, unit = time_unit(run.duration_s)
    axes.set(
        xlabel=f"time ({unit})" + f", one period in {stride:,}" * (stride > 1),
        xlim=(0, max(run.duration_s, period_s) / unit_s),
    )
    axes.grid(axis="y", color=FAINT, linewidth=0.5)
    if not len(track):
        axes.text(0.5, 0.5, "no track", color=MUTED, ha="center", transform=axes.transAxes)
        return
    deviation_m = np.sqrt(track[:, 6] + track[:, 8])
    tracks, columns = _tracks(track), np.column_stack([track[:, 0] / unit_s, error_m, deviation_m])
    gap = np.full((1, 3), np.nan)
    for number, colour in enumerate(TRACKS[: len(tracks)]):  # a line for each track would be too many
        lines = [
            _broken(track[rows, 0], columns[rows], stride * period_s)
            for _, _, rows in tracks[number :: len(TRACKS)]
        ]
        time, missed_m, reported_m = np.vstack([piece for line in lines for piece in (line, gap)]).T
        if len(tracks) <= MAX_SHADED_TRACKS or not score:
            axes.fill_between(time, reported_m, color=colour, alpha=0.15, linewidth=0)
        axes.plot(
            time,
            missed_m if score else reported_m,
            color=colour,
            linewidth=1.3 if len(track) < 200 else 0.7,
        )
    handles: list[Line2D | Patch] = []
    if score and len(tracks) <= MAX_SHADED_TRACKS:
        handles.append(Patch(color=TRACKS[0], alpha=0.15, label="reported"))
    if bound_m := run.summary.get("bound_m"):
        handles.append(
            axes.axhline(bound_m, color=INK, linewidth=0.9, linestyle="--", label="Cramér-Rao bound")
        )
    settled_m = deviation_m[track[:, 0] >= SETTLE_S]
    typical_m = np.percentile(settled_m if len(settled_m) else deviation_m, 95)
    axes.set_ylim(0, 1.15 * max(np.nan_to_num(error_m).max(), typical_m, bound_m or 1e-3))
    axes.legend(handles=handles, loc="lower right", bbox_to_anchor=(1.01, 0.98), ncols=2, columnspacing=1)


def _draw_energy(axes: Axes, run: Run) -> None:
    by_kind = sorted(run.summary["energy_j"]["by_kind"].items(), key=lambda item: item[1])
    scale, unit = (1, "J") if by_kind and by_kind[-1][1] >= 1 else (1e3, "mJ")
    axes.set_title(f"Energy by message ({unit})", x=-0.4)
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.tick_params(left=False, labelcolor=INK)
    values = [scale * energy_j for _, energy_j in by_kind]
    colours = [NODE if run.air_log.kind_names.index(name) <= kinds.HEALTH else BUSY for name, _ in by_kind]
    bars = axes.barh(range(len(values)), values, height=0.68, color=colours)
    axes.bar_label(bars, [f"{value:.3g}" if value < 1000 else f"{value:,.0f}" for value in values], padding=4)
    axes.set_yticks(range(len(values)), [name for name, _ in by_kind])
    axes.set(
        xticks=[],
        xlim=(0, 1.3 * max(values, default=1)),
        ylim=(min(len(values) - 5, 0) - 0.5, len(values) - 0.5),
    )

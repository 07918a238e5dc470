"""The picture of a survey: coverage, expected error and radio links, side by side; below, batteries."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import BoundaryNorm, ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch
from matplotlib.ticker import MaxNLocator
from scipy.spatial import KDTree

from ..run.style import BLIND, FAINT, INK, MUTED, STYLE, TRACKS
from . import battery_picture
from .batteries import Batteries
from .coverage import Coverage, Flags, Floats
from .survey import Survey

WEAK, ROUTE, MAINS = "#ffc078", TRACKS[0], TRACKS[2]
MIRROR, MIRROR_HATCH = "#d6336c", "\\\\"
FIGURE_WIDTH_IN = 15.6
MAX_FLOORS = 9
MAX_LINKS = 4000
MAX_LABELLED_NODES = 30


def draw_survey(survey: Survey, title: str, path: Path, batteries: Batteries | None = None) -> None:
    x0, y0, x1, y1 = survey.coverage.field_m
    places_m = np.vstack([survey.layout.xy_m, (x0, y0), (x1, y1), *(survey.coverage.mirror_pair() or ())])
    margin_m = np.ptp(places_m, axis=0).max() / 16
    least_m, most_m = places_m.min(axis=0) - margin_m, places_m.max(axis=0) + margin_m
    width_m, height_m = most_m - least_m
    # Placed by hand, in inches, so that the panels line up whether or not they have a scale.
    columns = 1 if width_m > 2.5 * height_m else 3
    panel_width = FIGURE_WIDTH_IN / columns - 0.8
    panel_height = float(np.clip(panel_width * height_m / width_m, 1, 7))
    row_height, floors = panel_height + 1.9, survey.floors[-MAX_FLOORS:]
    with mpl.rc_context(STYLE):  # type: ignore[arg-type]
        lives_height = battery_picture.HEIGHT_IN if batteries and batteries.groups else 0
        height = 0.5 + row_height * 3 * len(floors) / columns + lives_height
        figure = Figure(figsize=(FIGURE_WIDTH_IN, height), dpi=100)
        size = np.tile(figure.get_size_inches(), 2)
        figure.text(0.6 / size[0], 1 - 0.4 / size[1], title, size=15, weight="bold")
        panels = [
            ("Coverage", "Coverage", _draw_coverage),
            ("Expected error", "Error", _draw_error),
            ("Radio links", "Links", _draw_links),
        ]
        for number, (coverage, (name, label, draw)) in enumerate(product(floors, panels)):
            row, column = divmod(number, columns)
            left, bottom = 0.6 + column * (panel_width + 0.8), size[1] - 0.5 - (row + 1) * row_height
            axes = figure.add_axes(tuple((left, bottom + 1.45, panel_width, panel_height) / size))
            if image := draw(axes, survey, coverage):
                scale = figure.add_axes(tuple((left + panel_width / 2 - 1.8, bottom + 0.55, 3.6, 0.1) / size))
                ticks = getattr(image.norm, "boundaries", None)
                figure.colorbar(image, scale, orientation="horizontal", label=image.get_label(), ticks=ticks)
            _draw_nodes(axes, survey, coverage.floor)
            if survey.layout.building:
                from ..run.plan_drawing import draw_plan  # only sites with rooms wait for shapely

                draw_plan(axes, survey.layout.building, coverage.floor)
            name += f", floor {coverage.floor}" * (len(floors) > 1)
            axes.set(xlim=(least_m[0], most_m[0]), ylim=(least_m[1], most_m[1]), title=name)
            axes.set_aspect("equal", "box")
            axes.set_xlabel(survey.facts([coverage])[label], color=INK, size=9)
            axes.xaxis.set_major_formatter("{x:g} m")
            axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
            if batteries and draw is _draw_links:
                _mark_power(axes, survey, coverage.floor, batteries.lives.nodes)
        if batteries and lives_height:
            box = (0.8, 1, FIGURE_WIDTH_IN - 1, lives_height - 1.3)
            battery_picture.draw_lives(figure.add_axes(tuple(box / size)), batteries)
        figure.savefig(path)


def _draw_coverage(axes: Axes, survey: Survey, coverage: Coverage) -> AxesImage:
    in_view = coverage.in_view
    steps = np.unique(np.maximum(MaxNLocator(8, integer=True).tick_values(0, in_view.max() + 2), 1))
    colours = ListedColormap(mpl.colormaps["Blues"](np.linspace(0.15, 0.8, len(steps) - 1)))
    image = _show(axes, survey, np.where(in_view, in_view, np.nan), colours, BoundaryNorm(steps, colours.N))
    image.set_label("nodes that see a place, at least")
    _mark(axes, survey, [(coverage.blind, BLIND, "blind")])
    return image


def _draw_error(axes: Axes, survey: Survey, coverage: Coverage) -> AxesImage | None:
    _mark(
        axes,
        survey,
        [(coverage.blind, BLIND, "blind"), (coverage.unfixed, WEAK, "no fix")],
        _draw_mirrors(axes, coverage),
    )
    if np.isnan(coverage.error_m).all():
        return None
    colours = ListedColormap(mpl.colormaps["YlGnBu"](np.linspace(0.05, 0.85, 128)))
    image = _show(
        axes, survey, coverage.error_m, colours, Normalize(*np.nanpercentile(coverage.error_m, [0, 99]))
    )
    image.set_label("least RMS error, m")
    return image


def _draw_mirrors(axes: Axes, coverage: Coverage) -> list[Patch]:
    """Hatches the ambiguous places and joins the pair that the warning names. Returns the legend's entry."""
    if not (pair := coverage.mirror_pair()):
        return []
    x0, y0, x1, y1 = coverage.field_m
    hatched = axes.contourf(
        coverage.ambiguous,
        [0.5, 1.5],
        colors="none",
        hatches=[MIRROR_HATCH],
        origin="lower",
        extent=(x0, x1, y0, y1),
    )
    hatched.set(edgecolor=MIRROR, linewidth=0, zorder=1)
    axes.plot(*np.transpose(pair), "o-", color=MIRROR, mfc="white", mew=2, lw=2, ms=8, zorder=5)
    return [Patch(fill=False, color=MIRROR, hatch=3 * MIRROR_HATCH, label="has a mirror")]


def _draw_links(axes: Axes, survey: Survey, coverage: Coverage) -> None:
    xy_m, routes, range_m = survey.layout.xy_m, survey.routes, survey.site.radio.range_m
    handles = [Line2D([], [], color=ROUTE, label="fewest hops")]
    tree = KDTree(xy_m)
    is_shown = _is_on(survey, coverage.floor)
    if not survey.site.rooms and tree.count_neighbors(tree, range_m) <= 2 * MAX_LINKS + len(xy_m):
        pairs = tree.query_pairs(range_m, output_type="ndarray")
        axes.add_collection(LineCollection(xy_m[pairs], colors=FAINT, linewidths=0.7))
        handles.append(Line2D([], [], color=FAINT, label="in range"))
    links_m = np.stack([xy_m, xy_m[routes.parent]], axis=1)
    width = 1.2 if len(xy_m) < 1000 else 0.3
    axes.add_collection(
        LineCollection(list(links_m[is_shown & (routes.hops > 0)]), colors=ROUTE, linewidths=width)
    )
    if len(lost := routes.unreachable[is_shown[routes.unreachable]]):
        handles += axes.plot(*xy_m[lost].T, "X", color=BLIND, ms=5.5 * width, zorder=5, label="unreachable")
    _legend(axes, handles)


def _mark_power(axes: Axes, survey: Survey, floor: int, days: Floats) -> None:
    is_node = _is_on(survey, floor) & (survey.layout.ids > 0)
    is_first = np.isfinite(days) & (np.arange(len(days)) == days.argmin())
    handles = []
    for chosen, colour, label in ((np.isinf(days), MAINS, "on mains"), (is_first, BLIND, "runs out first")):
        if len(xy_m := survey.layout.xy_m[chosen & is_node]):
            handles += axes.plot(*xy_m.T, "o", color=colour, mfc="none", mew=1.8, ms=12, label=label)
    if handles:
        axes.figure.legend(
            handles=handles,
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            bbox_transform=axes.transAxes,
            ncols=2,
            borderaxespad=5,
        )


def _is_on(survey: Survey, floor: int) -> Flags:
    """Which boards a floor's panels show."""
    return np.asarray((survey.layout.floor == floor) | (len(survey.floors) == 1))


def _draw_nodes(axes: Axes, survey: Survey, floor: int) -> None:
    layout, site, is_shown = survey.layout, survey.site, _is_on(survey, floor)
    is_small = len(layout.ids) <= MAX_LABELLED_NODES
    axes.plot(
        *layout.xy_m[1:][is_shown[1:]].T,
        "o",
        color=INK,
        mew=0,
        ms=np.clip(40 / np.sqrt(len(layout.ids)), 0.7, 6),
    )
    axes.plot(*layout.xy_m[0], "s", color=INK if is_shown[0] else FAINT, mfc="white", mew=1.8, ms=8, zorder=6)
    for mask in site.masks:
        axes.add_patch(Circle(mask.centre_m, mask.radius_m, fill=False, hatch="///", color=MUTED))
    for index in np.flatnonzero(is_shown[: None if is_small else 1]):
        label = layout.labels[index] if index else "sink"
        behind = np.radians(layout.heading_deg[index] + 180 if index else 90)
        offset = (10 * np.cos(behind), 10 * np.sin(behind))
        axes.annotate(
            label,
            layout.xy_m[index],
            offset,
            textcoords="offset points",
            ha="center",
            va="center",
            weight="bold",
        )
    is_aimed = np.array([sensor.field_of_view_deg < 360 for sensor in site.sensor_table])[layout.sensor]
    if (
        len(aimed := 1 + np.flatnonzero((is_aimed & is_shown)[1:]))
        and len(layout.ids) <= 10 * MAX_LABELLED_NODES
    ):
        facing = np.radians(layout.heading_deg[aimed])
        arrows = (*layout.xy_m[aimed].T, np.cos(facing), np.sin(facing))
        axes.quiver(*arrows, color=INK, units="inches", scale=3.5 if is_small else 8, width=0.015)


def _show(
    axes: Axes, survey: Survey, values: np.ndarray, colours: ListedColormap, norm: Normalize
) -> AxesImage:
    x0, y0, x1, y1 = survey.coverage.field_m
    return axes.imshow(
        values, colours, norm, origin="lower", extent=(x0, x1, y0, y1), interpolation="nearest"
    )


def _mark(
    axes: Axes, survey: Survey, areas: list[tuple[Flags, str, str]], more: Sequence[Patch] = ()
) -> None:
    areas = [area for area in areas if area[0].any()]
    for cells, colour, _ in areas:
        _show(axes, survey, np.where(cells, 1, np.nan), ListedColormap([colour]), Normalize(0, 1))
    _legend(axes, [*(Patch(color=colour, label=label) for _, colour, label in areas), *more])


def _legend(axes: Axes, handles: list[Line2D] | list[Patch]) -> None:
    """Beside the title, where it hides nothing."""
    if handles:
        spacing = {"borderaxespad": 0, "handlelength": 1, "columnspacing": 1}
        axes.legend(handles=handles, loc="lower right", bbox_to_anchor=(1, 1), ncols=3, **spacing)

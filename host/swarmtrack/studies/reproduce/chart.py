"""A paper's figure redrawn, with the data behind every curve."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ..intervals import mean_interval
from .tables import as_csv, show_seeds
from .terms import Terms

SUFFIXES = ("png", "svg", "csv")
_PANEL_INCHES = (5.2, 3.8)
_TITLE_INCHES = 0.9  # with the legend
_DOTS_AN_INCH = 110


class Panel:
    def __init__(self, axes: Axes, terms: Terms, seeds: range, subject: str) -> None:
        self.axes = axes
        self.labels = (terms.name, subject, show_seeds(seeds))
        self.rows: list[tuple[object, ...]] = []
        axes.set_title(", ".join(filter(None, self.labels)), fontsize="medium")
        axes.grid(alpha=0.3)

    def line(self, label: str, xs: ArrayLike, ys: ArrayLike, **style: Any) -> None:
        self.axes.plot(xs, ys, label=label, markersize=3, **style)
        self.rows += [(label, x, y, "", "") for x, y in zip(np.ravel(xs), np.ravel(ys), strict=True)]

    def curve(
        self, label: str, xs: ArrayLike, values: Sequence[ArrayLike], marker: str = "o", **style: Any
    ) -> None:
        """The mean of each x's values, one for each seed, in its 95% band."""
        mean, low, high = np.array([mean_interval(own) for own in values]).T
        (line,) = self.axes.plot(xs, mean, label=label, marker=marker, markersize=3, **style)
        self.axes.fill_between(np.asarray(xs), low, high, color=line.get_color(), alpha=0.15, linewidth=0)
        self.rows += [(label, *point) for point in zip(np.ravel(xs), mean, low, high, strict=True)]

    def published_level(self, label: str, y: float, colour: str) -> None:
        self.axes.axhline(y, color=colour, label=f"{label}, published", linestyle="--", linewidth=1)
        self.rows.append((f"{label}, published", "", y, "", ""))

    def published_place(self, label: str, x: float) -> None:
        self.axes.axvline(x, color="grey", label=f"Published: {label}", linestyle="--", linewidth=1)
        self.rows.append((f"Published: {label}", x, "", "", ""))


class Chart:
    def __init__(self, number: int, title: str, panels: int, columns: int) -> None:
        self.name = f"figure-{number:02}"
        self._shape = math.ceil(panels / columns), columns
        size = max(columns, 1.3) * _PANEL_INCHES[0], self._shape[0] * _PANEL_INCHES[1] + _TITLE_INCHES
        self._figure = Figure(figsize=size, layout="constrained")
        self._figure.suptitle(f"Figure {number}. {title}")
        self._panels: list[Panel] = []

    def panel(self, terms: Terms, seeds: range, subject: str = "") -> Panel:
        axes = self._figure.add_subplot(*self._shape, len(self._panels) + 1)
        self._panels.append(Panel(axes, terms, seeds, subject))
        return self._panels[-1]

    def save(self, folder: Path) -> None:
        handles, labels = self._panels[0].axes.get_legend_handles_labels()
        self._figure.legend(handles, labels, loc="outside lower center", ncols=2 * self._shape[1])
        self._figure.savefig(folder / f"{self.name}.png", dpi=_DOTS_AN_INCH)
        with rc_context({"svg.fonttype": "none"}):
            self._figure.savefig(folder / f"{self.name}.svg")
        header = ("terms", "panel", "seeds", "x_is", "y_is", "series", "x", "y", "low", "high")
        rows = (
            (*panel.labels, panel.axes.get_xlabel(), panel.axes.get_ylabel(), *row)
            for panel in self._panels
            for row in panel.rows
        )
        (folder / f"{self.name}.csv").write_text(as_csv(header, rows), encoding="utf-8")

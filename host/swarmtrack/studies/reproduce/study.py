"""What a paper's module works with: runs that are kept on disk, figures, and a list of claims."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from ...writing import Output, unlisted
from .. import Case, Interval, mean_interval, sweep
from ..sweeping import Measure
from .claims import Claim

Settings = Mapping[str, Any]
_PANEL_INCHES = (5.2, 3.8)
_PANELS_A_ROW = 3


@dataclass(frozen=True)
class Runs:
    """One case's measures, by seed."""

    measures: list[dict[str, Any]]

    def __getitem__(self, key: str) -> NDArray[np.float64]:
        """NaN where a run lacks the figure. A figure that is a list adds an axis."""
        return np.array([measures.get(key, np.nan) for measures in self.measures], dtype=float)


@dataclass
class Study:
    out: Path
    quick: bool = False
    seed_count: int | None = None
    jobs: int | None = None
    dask: str | None = None
    progress: bool = False
    claims: list[Claim] = field(default_factory=list)

    def check_folder(self) -> None:
        """Refuse, before any run, a folder in which a figure or a table could not be written."""
        patterns = ("figure-[0-9][0-9].png", "table-4.md", "claims.md")
        self._output([path.name for pattern in patterns for path in self.out.glob(pattern)]).check()

    def write_text(self, name: str, text: str) -> None:
        with self._output([name]).replacing_file() as staged:
            staged.write_text(text, encoding="utf-8")

    def _output(self, names: list[str]) -> Output:
        return Output("reproduce", self.out, names, unlisted.is_of_study)

    def seeds(self, full: int, quick: int) -> range:
        return range(self.seed_count or (quick if self.quick else full))

    def runs(
        self,
        scenario: str,
        schemes: Collection[str],
        seeds: range,
        settings: Sequence[Settings],
        measure: Measure,
    ) -> dict[str, list[Runs]]:
        """Each scheme's runs under each of the settings. They go in one batch, so that no core waits."""
        cases = [Case(scenario, scheme, dict(own)) for own in settings for scheme in schemes]
        results = sweep(
            cases,
            seeds,
            measure=measure,
            out=self.out,
            jobs=self.jobs,
            dask=self.dask,
            progress=self.progress,
        )
        results.check()
        runs = [Runs(measures) for measures in results.measures]
        return {scheme: runs[index :: len(schemes)] for index, scheme in enumerate(schemes)}

    @contextmanager
    def figure(self, number: int, title: str, panels: int = 1) -> Iterator[list[Axes]]:
        """The axes of figure-NUMBER.png. The first that has labelled lines gets a legend."""
        columns = min(panels, _PANELS_A_ROW)
        rows = -(-panels // columns)
        size = (max(columns, 1.3) * _PANEL_INCHES[0], rows * _PANEL_INCHES[1] + 0.4)
        figure = Figure(figsize=size, layout="constrained")
        axes = [figure.add_subplot(rows, columns, index + 1) for index in range(panels)]
        yield axes
        figure.suptitle(f"Figure {number}. {title}")
        for panel in axes:
            panel.grid(alpha=0.3)
        labelled = [panel for panel in axes if panel.get_legend_handles_labels()[0]]
        if labelled and not any(panel.get_legend() for panel in axes):
            labelled[0].legend(fontsize="small")
        with self._output([f"figure-{number:02}.png"]).replacing_file() as staged:
            figure.savefig(staged, dpi=110)

    @staticmethod
    def curve(
        axes: Axes, xs: ArrayLike, values: Sequence[ArrayLike], label: str, marker: str = "o", **style: Any
    ) -> None:
        """Draw the mean of each x's values, one for each seed, in its 95% band."""
        mean, low, high = np.array([mean_interval(np.asarray(own)) for own in values]).T
        (line,) = axes.plot(xs, mean, label=label, marker=marker, markersize=3, **style)
        axes.fill_between(np.asarray(xs), low, high, color=line.get_color(), alpha=0.15, linewidth=0)

    def claim(self, text: str, paper: str, ours: Interval, reproduced: bool, cause: str = "") -> None:
        """`cause` is shown only where the claim is not reproduced."""
        self.claims.append(Claim(text, paper, ours, bool(reproduced), "" if reproduced else cause))

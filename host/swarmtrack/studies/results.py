"""A sweep's outcome, as arrays and as tidy tables."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, suggestion
from ..inputs.table import as_text, write_table
from ..writing import Output, unlisted
from ..writing.notebook import data_frame, html_table
from .cases import Case
from .intervals import Interval, mean_interval, pooled_rmse, ratio_interval, show

if TYPE_CHECKING:
    from pandas import DataFrame

    from ..writing.picture import Picture

POOLED_RMSE = "pooled_rmse_m"
HEADLINE = (POOLED_RMSE, "coverage", "energy_j.tracking")
_TABLES = ("runs", "summary")
_MOST_SHOWN_CASES = 60


def sweep_output(folder: Path) -> Output:
    return Output("sweep", folder, ("runs.csv", "summary.csv", "sweep.png"), unlisted.is_of_study)


class Failure(NamedTuple):
    case: Case
    seed: int
    error: str


@dataclass(frozen=True)
class Results:
    cases: list[Case]
    seeds: list[int]
    schemes: list[str]  # of each case
    texts: list[list[str]] = field(repr=False)  # the measures as JSON, which takes far less memory
    failures: list[Failure]

    @cached_property
    def measures(self) -> list[list[dict[str, Any]]]:
        """What `measure` gave, by case and seed; empty for a failed run."""
        return [[json.loads(text) for text in texts] for texts in self.texts]

    @property
    def names(self) -> list[str]:
        """The figures that `interval` knows."""
        pooled = [POOLED_RMSE] if {"rmse_m", "rows"} <= self._values.keys() else []
        return [*pooled, *self._values]

    @property
    def setting_keys(self) -> list[str]:
        return list(dict.fromkeys(key for case in self.cases for key in case.settings))

    @property
    def varied_keys(self) -> list[str]:
        return [key for key in self.setting_keys if len({str(c.settings.get(key)) for c in self.cases}) > 1]

    def check(self) -> None:
        """Raise if any run failed."""
        if self.failures:
            _, seed, error = self.failures[0]
            raise InputError(f"{len(self.failures)} runs failed; the first, with seed {seed}: {error}")

    def values(self, name: str) -> NDArray[np.float64]:
        """One figure by case and seed; NaN where a run failed or lacks it."""
        if name in self._values:
            return self._values[name]
        known = dict.fromkeys(key for runs in self.measures for run in runs for key in run)
        if not known or any(run.get(name, 0) is None for runs in self.measures for run in runs):
            return self._blank()
        if name in known:
            raise InputError(f"the figure {name!r} is not one number; find it in `measures`")
        raise InputError(f"no run has a figure {name!r}; {suggestion(name, known)}")

    def interval(self, name: str, case: int) -> Interval:
        """A figure's mean over the seeds, or the RMSE over all their rows for `pooled_rmse_m`."""
        if name == POOLED_RMSE:
            return pooled_rmse(self.values("rmse_m")[case], self.values("rows")[case])
        return mean_interval(self.values(name)[case])

    def write(self, folder: str | Path, plotted: Sequence[str] = HEADLINE) -> None:
        """Write runs.csv, summary.csv and sweep.png."""
        with sweep_output(Path(folder)).replacing() as staging:
            for name in _TABLES:
                header, rows = self._table(name)
                write_table(staging / f"{name}.csv", list(map(as_text, header)), map(self._as_cells, rows))
            self.plot(*self._shown(plotted)).savefig(staging / "sweep.png")

    def table(self, name: str = "runs") -> "DataFrame":
        """What runs.csv or summary.csv would hold."""
        header, rows = self._table(name)
        return data_frame(list(rows), header)

    def plot(self, *names: str) -> "Picture":
        """A panel for each of these figures; with none, for the headline ones."""
        from .plot import plot_sweep

        return plot_sweep(self, names or self._shown(HEADLINE))

    def __repr__(self) -> str:
        return f"<Results of {self._extent}>"

    def _repr_html_(self) -> str:
        names, cases = self._shown(HEADLINE), self.cases[:_MOST_SHOWN_CASES]
        rows = (
            [case, *(show(self.interval(name, index)) for name in names)] for index, case in enumerate(cases)
        )
        return html_table(f"{self._extent}, with 95% intervals", ["case", *names], rows)

    @property
    def _extent(self) -> str:
        failed = f" ({len(self.failures):,} runs failed)" if self.failures else ""
        return f"{len(self.cases):,} cases by {len(self.seeds):,} seeds{failed}"

    def _shown(self, wanted: Sequence[str]) -> list[str]:
        return [name for name in wanted if name in self.names] or self.names[: len(HEADLINE)]

    def _table(self, name: str) -> tuple[list[str], Iterator[list[object]]]:
        if name not in _TABLES:
            raise InputError(f"a sweep has no table {name!r}; {suggestion(name, _TABLES)}")
        keys = ["scenario", "scheme", *self.setting_keys]
        if name == "runs":
            return [*keys, "seed", "error", *self._values], self._runs()
        return [
            *keys,
            "figure",
            "runs",
            "mean",
            "low",
            "high",
            "ratio",
            "ratio_low",
            "ratio_high",
        ], self._summary()

    def _as_cells(self, row: list[object]) -> list[object]:
        """Settings keep their digits; figures are rounded."""
        row = [as_text(cell) if isinstance(cell, str) else cell for cell in row]
        figures_from = 2 + len(self.setting_keys)
        return [*row[:figures_from], *map(_rounded, row[figures_from:])]

    def _blank(self) -> NDArray[np.float64]:
        return np.full((len(self.cases), len(self.seeds)), np.nan)

    @cached_property
    def _values(self) -> dict[str, NDArray[np.float64]]:
        values: dict[str, NDArray[np.float64]] = defaultdict(self._blank)
        for case, texts in enumerate(self.texts):
            for seed, text in enumerate(texts):
                for name, value in json.loads(text).items():
                    if isinstance(value, int | float) and name != "seed":
                        values[name][case, seed] = value
        return dict(values)

    def _case_cells(self, index: int) -> list[object]:
        case = self.cases[index]
        return [str(case.scenario), self.schemes[index], *map(case.settings.get, self.setting_keys)]

    def _runs(self) -> Iterator[list[object]]:
        errors = {(id(failure.case), failure.seed): failure.error for failure in self.failures}
        for index, case in enumerate(self.cases):
            cells = self._case_cells(index)
            for column, seed in enumerate(self.seeds):
                numbers = [values[index, column] for values in self._values.values()]
                yield [*cells, seed, errors.get((id(case), seed)), *numbers]

    def _summary(self) -> Iterator[list[object]]:
        """Each ratio is to the first case with the same scenario and settings, paired by seed."""
        firsts: dict[str, int] = {}
        for index, case in enumerate(self.cases):
            first = firsts.setdefault(f"{case.scenario} {case.settings}", index)
            cells = self._case_cells(index)
            for name in self.names:
                values = self.values("rmse_m" if name == POOLED_RMSE else name)
                if runs := int(np.count_nonzero(~np.isnan(values[index]))):
                    compared = first != index and name != POOLED_RMSE
                    ratio = ratio_interval(values[index], values[first]) if compared else [math.nan] * 3
                    yield [*cells, name, runs, *self.interval(name, index), *ratio]


def _rounded(cell: object) -> object:
    if not isinstance(cell, float):
        return cell
    return "" if math.isnan(cell) else f"{cell:.10g}"

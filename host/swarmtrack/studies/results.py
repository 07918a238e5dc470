"""A sweep's outcome, as arrays and as tidy tables."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..inputs.table import as_text, write_table
from ..writing import Output, unlisted
from .cases import Case
from .intervals import Interval, mean_interval, pooled_rmse, ratio_interval

POOLED_RMSE = "pooled_rmse_m"
HEADLINE = (POOLED_RMSE, "coverage", "energy_j.tracking")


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
        return self._values[name] if name in self._values else self._blank()

    def interval(self, name: str, case: int) -> Interval:
        """A figure's mean over the seeds, or the RMSE over all their rows for `pooled_rmse_m`."""
        if name == POOLED_RMSE:
            return pooled_rmse(self.values("rmse_m")[case], self.values("rows")[case])
        return mean_interval(self.values(name)[case])

    def write(self, folder: str | Path, plotted: Sequence[str] = HEADLINE) -> None:
        """Write runs.csv, summary.csv and sweep.png."""
        from .plot import plot_sweep

        keys = ["scenario", "scheme", *self.setting_keys]
        run_columns = ["seed", "error", *map(as_text, self._values)]
        summary_columns = ["figure", "runs", "mean", "low", "high", "ratio", "ratio_low", "ratio_high"]
        shown = [name for name in plotted if name in self.names] or self.names[:3]
        with sweep_output(Path(folder)).replacing() as staging:
            write_table(staging / "runs.csv", keys + run_columns, self._runs())
            write_table(staging / "summary.csv", keys + summary_columns, self._summary())
            plot_sweep(self, shown, staging / "sweep.png")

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
        cells = [str(case.scenario), self.schemes[index], *map(case.settings.get, self.setting_keys)]
        return [as_text(cell) if isinstance(cell, str) else cell for cell in cells]

    def _runs(self) -> Iterator[list[object]]:
        errors = {(id(failure.case), failure.seed): as_text(failure.error) for failure in self.failures}
        for index, case in enumerate(self.cases):
            cells = self._case_cells(index)
            for column, seed in enumerate(self.seeds):
                numbers = [_cell(values[index, column]) for values in self._values.values()]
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
                    yield [*cells, as_text(name), runs, *map(_cell, (*self.interval(name, index), *ratio))]


def _cell(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.10g}"

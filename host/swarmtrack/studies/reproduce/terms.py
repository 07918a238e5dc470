"""The terms under which a paper's scenario is run and counted, and the figures of such runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..intervals import Interval, pooled_rmse
from .trial import Conditions, Floats

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Terms:
    name: str
    ideal_network: bool
    papers_start: bool
    papers_count: bool
    settings: Settings = field(default_factory=dict)  # changes to the scenario
    lag_steps: int = 0  # each estimate is scored against the truth so many steps later

    @property
    def conditions(self) -> Conditions:
        """What changes the runs themselves."""
        return Conditions(self.ideal_network, self.papers_start)


PAPERS = Terms("In the paper's terms", ideal_network=True, papers_start=True, papers_count=True)
REAL = Terms("On a real network", ideal_network=False, papers_start=False, papers_count=False)
COLUMNS = (PAPERS, REAL)


@dataclass(frozen=True)
class Runs:
    """One case's runs. Each figure has an entry for each seed, and some also one for each step."""

    measures: list[dict[str, Any]]
    terms: Terms

    def __len__(self) -> int:
        return len(self.measures)

    def __getitem__(self, key: str) -> Floats:
        return np.array([measures[key] for measures in self.measures], dtype=float)

    @cached_property
    def _misses(self) -> Floats:
        truth = self["truth"][:, self.terms.lag_steps :]
        return self["track"][:, : truth.shape[1]] - truth

    @property
    def position_errors_m(self) -> Floats:
        """NaN at a step with no row."""
        return np.asarray(np.linalg.norm(self._misses[..., :2], axis=2))

    @property
    def velocity_errors_m_s(self) -> Floats:
        return np.asarray(np.linalg.norm(self._misses[..., 2:], axis=2))

    @property
    def mean_error_m(self) -> Floats:
        return np.asarray(np.nanmean(self.position_errors_m, axis=1))

    @property
    def mean_square_m2(self) -> Floats:
        return np.asarray(np.nanmean(self.position_errors_m**2, axis=1))

    @property
    def rmse_m(self) -> Floats:
        return np.sqrt(self.mean_square_m2)

    @property
    def energy_by_step_j(self) -> Floats:
        return self[f"{self._count}.energy_j"]

    @property
    def energy_j(self) -> Floats:
        return np.asarray(self.energy_by_step_j.sum(axis=1))

    @property
    def bits_a_step(self) -> Floats:
        return self[f"{self._count}.bits_a_step"]

    @property
    def distortion_ratio(self) -> Floats:
        """NaN for a scheme that compresses nothing."""
        sent = self["values_sent"]
        return self["values_dropped"] / np.where(sent, sent, np.nan)

    @property
    def _count(self) -> str:
        return "counted" if self.terms.papers_count else "paid"


def pooled(errors: Floats) -> Interval:
    """The RMSE over all seeds and steps that have a row."""
    return pooled_rmse(np.sqrt(np.nanmean(errors**2, axis=1)), np.isfinite(errors).sum(axis=1))

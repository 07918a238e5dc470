"""Figures 12 and 14-27 of "Distributed Information Compression for Target Tracking in Cluster-Based Wireless
Sensor Networks": mean error, data size and energy against one setting at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...run import emulate
from ...site import load_site
from ..cases import Case
from . import ctci_claims as paper
from .ctci_claims import DATA, ENERGY, ERROR
from .single_sensor import nearest_sensor_bounds
from .study import Study
from .terms import COLUMNS, REAL, Settings

TABLE_2 = Case("ctci", settings=paper.samples(paper.ENOUGH_SAMPLES))
_SCHEMES = ("ctci", "tcat", "dcttp")
_RMSE, _DISTORTION = "rmse_m", "distortion_ratio"
_LABELS = {
    ERROR: "Mean error (m)",
    _RMSE: "RMSE (m)",
    DATA: "Data size (bits a step)",
    ENERGY: "Energy of a run (J)",
    _DISTORTION: "Distortion ratio",
}
_CLOSE_UP_STEPS = 4


@dataclass(frozen=True)
class _Series:
    """Figures, numbered from `first_number`, of some schemes along one setting."""

    first_number: int
    label: str
    settings: Callable[[float], Settings]
    xs: Sequence[float]
    schemes: Sequence[str] = _SCHEMES
    keys: Sequence[str] = (ERROR, DATA, ENERGY)


_SERIES = (
    _Series(14, "the number of nodes", paper.nodes, (150, 200, paper.CROSSING_NODES, 350, 500)),
    _Series(17, "the transmission range (m)", paper.reach, (15, 22, 30)),
    _Series(20, "the number of samples", paper.samples, (5, 10, 15, 25, 40), _SCHEMES[:2]),
    _Series(23, "the noise of ranges (m)", paper.noise, (0.5, 1, 2, 4), _SCHEMES[:2], (_RMSE,)),
    _Series(
        24,
        "the compression bound",
        paper.bound,
        (0, 0.4, 0.8, 1.4, 2, 3),
        keys=(ERROR, DATA, _DISTORTION, ENERGY),
    ),
)
# The paper's text gives no values, only these places on the axis; by figure.
_PUBLISHED = {
    15: ("DCTTP passes TCAT", paper.CROSSING_NODES),
    19: ("CTCI is below DCTTP from here", 25),
    20: ("stable from here", paper.ENOUGH_SAMPLES),
    26: ("nearly 1 from here", 2),
}


def reproduce(study: Study) -> None:
    _typical_run(study)
    for series in _SERIES:
        for number, key in enumerate(series.keys, series.first_number):
            _draw(study, series, number, key)
    study.settle(TABLE_2, paper.CLAIMS)


def _draw(study: Study, series: _Series, number: int, key: str) -> None:
    xs = (series.xs[0], series.xs[-1]) if study.quick else series.xs
    with study.chart(number, f"{_LABELS[key].partition(' (')[0]} against {series.label}") as chart:
        for terms in COLUMNS:
            seeds = study.chart_seeds(terms)
            panel, trials = chart.panel(terms, seeds), study.trials(TABLE_2, terms, seeds)
            for index, scheme in enumerate(series.schemes):
                is_unchanged = scheme == "tcat" and series.settings is paper.bound  # it compresses nothing
                runs = [trials(scheme, {} if is_unchanged else series.settings(x)) for x in xs]
                if not (is_unchanged and key == _DISTORTION):
                    panel.curve(scheme.upper(), xs, [getattr(own, key) for own in runs], color=f"C{index}")
            if key == _RMSE:
                bounds_m = [own["single_sensor_bound_m"] for own in runs]
                panel.curve("One reading's bound (eq. 9)", xs, bounds_m, color="black", linestyle=":")
            if number in _PUBLISHED:
                panel.published_place(*_PUBLISHED[number])
            panel.axes.set(
                xlabel=series.label.removeprefix("the ").capitalize(), ylabel=_LABELS[key], ylim=(0, None)
            )


def _typical_run(study: Study) -> None:
    seeds = study.seeds(1)[:1]
    run = emulate(load_site(TABLE_2.scenario, dict(TABLE_2.settings), "ctci"), seeds[0])
    assert run.truth is not None
    truth_m = run.truth.xy_m
    bounds_m2, turn = nearest_sensor_bounds(run.site, run.layout, truth_m), np.linspace(0, 2 * np.pi, 60)
    circle = np.array([np.cos(turn), np.sin(turn)])
    shown = [(round(final.time_s), row) for final in run.finals for row in final.rows if row.cloud]
    with study.chart(12, "The estimate's distribution in a typical run") as chart:
        for subject, rows in (("", shown), ("close up", shown[len(shown) // 2 :][:_CLOSE_UP_STEPS])):
            panel = chart.panel(REAL, seeds, subject)
            panel.line(
                "Target", *truth_m[[step for step, _ in rows]].T, color="black", marker=".", linewidth=0.8
            )
            xs, ys = [row.x for _, row in rows], [row.y for _, row in rows]
            panel.line("CTCI's estimate", xs, ys, color="C0", marker="x", linestyle="")
            for step, row in rows:
                assert row.cloud is not None
                (contour,) = panel.axes.fill(*np.transpose(row.cloud.contour), color="C0", alpha=0.3)
                ellipse_m = truth_m[step, :, None] + np.linalg.cholesky(bounds_m2[step]) @ circle
                (bound,) = panel.axes.plot(*ellipse_m, "C3", linewidth=0.8)
            contour.set_label("Contour of the samples")
            bound.set_label("Nearest sensor's bound (eq. 9), 1σ")
            panel.axes.set(xlabel="x (m)", ylabel="y (m)")
            panel.axes.set_aspect("equal", adjustable="datalim")

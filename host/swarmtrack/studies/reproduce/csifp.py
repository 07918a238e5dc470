"""Figures 7-17 and Table 4 of "An Energy-Efficient Collaborative Target Tracking Framework in Distributed
Wireless Sensor Networks"."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from ...run import Run
from .. import figures
from .csifp_claims import FILTERS, SCHEMES, make_claims, table_4
from .study import Runs, Study

_SCENARIO = "csifp"
_PATHS = 6
_CLOSE_UP = slice(50, 58)  # steps
_COLOURS = {
    "CSIFP": "C0",
    "GPF": "C0",
    "CSIP1": "C1",
    "CSIP2": "C2",
    "CSIP3": "C3",
    "PF-1": "C4",
    "PF-2": "C5",
}
_ERROR_LABELS = {"position": "position RMSE (m)", "velocity": "velocity RMSE (m/s)"}

Cases = Mapping[str, Runs]


def over_time(run: Run) -> dict[str, Any]:
    """The summary's figures, and the run period by period. A period with no row is NaN."""
    assert run.truth is not None and run.true_velocity_m_s is not None and run.score is not None
    truth = np.hstack([run.truth.xy_m, run.true_velocity_m_s])
    steps = np.rint(run.track[:, 0] / run.site.period_s).astype(int)
    track = np.full_like(truth, np.nan)
    track[steps[steps >= 0]] = run.track[steps >= 0, 2:6]
    squares = (track - truth) ** 2
    velocity = squares[:, 2:].sum(axis=1)
    air = run.air
    edges_s = np.append(run.truth.time_s, np.inf)
    handovers = air.time_s[air.kind == air.kind_names.index("handover")]
    return figures(run) | {
        "time_s": run.truth.time_s,
        "truth": truth[:, :2],
        "track": track[:, :2],
        "position": squares[:, :2].sum(axis=1),
        "velocity": velocity,
        "velocity_rmse_m_s": np.sqrt(velocity[steps[run.score.row]].mean()),
        "energy": np.histogram(air.time_s, edges_s, weights=air.energy_j)[0].cumsum(),
        "handovers": len(np.unique(handovers // run.site.period_s)),
    }


def reproduce(study: Study) -> None:
    def run(names: Mapping[str, str], seeds: range, settings: list[dict[str, int]]) -> list[Cases]:
        runs = study.runs(_SCENARIO, names.values(), seeds, settings, over_time)
        return [dict(zip(names, cases, strict=True)) for cases in zip(*runs.values(), strict=True)]

    (schemes,) = run(SCHEMES, study.seeds(full=50, quick=3), [{}])
    (filters,) = run(FILTERS, study.seeds(full=20, quick=3), [{}])
    paths = run(SCHEMES, study.seeds(full=3, quick=1), [{"target.seed": path} for path in range(_PATHS)])

    for number, subject, cases in ((7, "filter", filters), (9, "scheme", schemes)):
        with study.figure(number, f"One run's track, by {subject}", panels=2) as (whole, close):
            _tracks(whole, cases, slice(None))
            _tracks(close, cases, _CLOSE_UP)
            close.set_title(f"Steps {_CLOSE_UP.start} to {_CLOSE_UP.stop - 1}")
        with study.figure(number + 1, f"Error at each step, by {subject}", panels=2) as axes:
            for panel, quantity in zip(axes, _ERROR_LABELS, strict=True):
                _errors(panel, cases, quantity)
    with study.figure(11, "Energy spent so far, by filter") as (panel,):
        _energies(study, panel, filters)
    with study.figure(12, "Numbers in one handover (eqs. 26 and 27)") as (panel,):
        _traffic(panel)
    with study.figure(13, "Energy spent so far, by scheme") as (panel,):
        _energies(study, panel, schemes)
    for number, title, draw in (
        (14, "Tracks", lambda panel, cases: _tracks(panel, cases, slice(None))),
        (15, "Position error", lambda panel, cases: _errors(panel, cases, "position")),
        (16, "Velocity error", lambda panel, cases: _errors(panel, cases, "velocity")),
        (17, "Energy spent so far", lambda panel, cases: _energies(study, panel, cases)),
    ):
        with study.figure(number, f"{title} on six paths", panels=_PATHS) as axes:
            for path, (panel, cases) in enumerate(zip(axes, paths, strict=True), 1):
                draw(panel, cases)  # type: ignore[no-untyped-call]
                panel.set_title(f"Path {path}")

    study.write_text("table-4.md", table_4(schemes))
    make_claims(study, schemes, filters)


def _tracks(axes: Axes, cases: Cases, steps: slice) -> None:
    truth = next(iter(cases.values()))["truth"][0, steps]
    axes.plot(*truth.T, color="black", linewidth=3, alpha=0.25, marker="o" * (len(truth) < 20), label="truth")
    for label, runs in cases.items():
        axes.plot(
            *runs["track"][0, steps].T, ".-", color=_COLOURS[label], linewidth=0.7, markersize=2, label=label
        )
    axes.set(xlabel="x (m)", ylabel="y (m)")
    axes.set_aspect("equal", adjustable="datalim")


def _errors(axes: Axes, cases: Cases, quantity: str) -> None:
    """Eq. 21, over the runs that have a row at that step."""
    for label, runs in cases.items():
        rmse: NDArray[np.float64] = np.ma.masked_invalid(runs[quantity]).mean(axis=0).filled(np.nan) ** 0.5
        axes.semilogy(runs["time_s"][0], rmse, color=_COLOURS[label], linewidth=1, label=label)
    axes.set(xlabel="time (s)", ylabel=_ERROR_LABELS[quantity])


def _energies(study: Study, axes: Axes, cases: Cases) -> None:
    for label, runs in cases.items():
        study.curve(axes, runs["time_s"][0], list(runs["energy"].T), label, color=_COLOURS[label], marker="")
    axes.set(xlabel="time (s)", ylabel="radio energy (J)", ylim=(0, None))


def _traffic(axes: Axes) -> None:
    particles = np.arange(20, 1001, 20)
    for size in (2, 4, 6):
        (line,) = axes.semilogy(particles, (size + 1) * particles, label=f"PF, {size} dimensions")
        gaussian = np.full(len(particles), size + size * (size + 1) // 2)
        axes.semilogy(particles, gaussian, "--", color=line.get_color(), label=f"GPF, {size} dimensions")
    axes.set(xlabel="particles", ylabel="numbers sent")

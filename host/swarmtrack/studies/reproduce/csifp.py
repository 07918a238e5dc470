"""Figures 7-17 and Table 4 of "An Energy-Efficient Collaborative Target Tracking Framework in Distributed
Wireless Sensor Networks"."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from ..cases import Case
from ..intervals import mean_interval, show
from .chart import Panel
from .csifp_claims import CLAIMS, ENERGY, FILTERS, POSITION, SCHEMES, TABLE_4, VELOCITY, of_table_4
from .study import Study
from .tables import TERMS_NOTE, markdown, show_seeds
from .terms import COLUMNS, PAPERS, Runs, Settings, Terms

TABLE_2 = Case("csifp")
_PATHS = 6
_DRAWS_A_PATH = 8
_CLOSE_UP = slice(50, 58)  # steps
_COLOURS = {
    "CSIFP": "C0",
    "CSIP1": "C1",
    "CSIP2": "C2",
    "CSIP3": "C3",
    "GPF": "C0",
    "PF-1": "C4",
    "PF-2": "C5",
}

Cases = Mapping[str, Runs]  # by label
Draw = Callable[[Panel, Cases], None]


def reproduce(study: Study) -> None:
    position, velocity = partial(_errors, POSITION), partial(_errors, VELOCITY)
    tracks = {"": partial(_tracks, slice(None)), "close up": partial(_tracks, _CLOSE_UP)}
    errors = {"position": position, "velocity": velocity}
    _in_both_terms(study, 7, "One run's track, by filter", FILTERS, tracks, is_one_run=True)
    _in_both_terms(study, 8, "Error at each step, by filter", FILTERS, errors)
    _in_both_terms(study, 9, "One run's track, by scheme", SCHEMES, tracks, is_one_run=True)
    _in_both_terms(study, 10, "Error at each step, by scheme", SCHEMES, errors)
    _in_both_terms(study, 11, "Energy spent so far, by filter", FILTERS, {"": _energies})
    _traffic(study)
    _in_both_terms(study, 13, "Energy spent so far, by scheme", SCHEMES, {"": _energies})
    _on_paths(study, 14, "Tracks", tracks[""], study.seeds(1)[:1])
    _on_paths(study, 15, "Position error", position, study.seeds(_DRAWS_A_PATH))
    _on_paths(study, 16, "Velocity error", velocity, study.seeds(_DRAWS_A_PATH))
    _on_paths(study, 17, "Energy spent so far", _energies, study.seeds(_DRAWS_A_PATH))
    study.write_text("table-4.md", _table_4(study))
    study.settle(TABLE_2, CLAIMS)


def _cases(study: Study, names: Mapping[str, str], terms: Terms, seeds: range, settings: Settings) -> Cases:
    trials = study.trials(TABLE_2, terms, seeds)
    return {label: trials(scheme, settings) for label, scheme in names.items()}


def _in_both_terms(
    study: Study,
    number: int,
    title: str,
    names: Mapping[str, str],
    rows: Mapping[str, Draw],
    is_one_run: bool = False,
) -> None:
    with study.chart(number, title, len(rows) * len(COLUMNS)) as chart:
        for subject, draw in rows.items():
            for terms in COLUMNS:
                seeds = study.chart_seeds(terms)[: 1 if is_one_run else None]
                draw(chart.panel(terms, seeds, subject), _cases(study, names, terms, seeds, {}))


def _on_paths(study: Study, number: int, title: str, draw: Draw, seeds: range) -> None:
    with study.chart(number, f"{title} on six paths", _PATHS, columns=3) as chart:
        for path in range(_PATHS):
            cases = _cases(study, SCHEMES, PAPERS, seeds, {"target.seed": path})
            draw(chart.panel(PAPERS, seeds, f"path {path + 1}"), cases)


def _tracks(steps: slice, panel: Panel, cases: Cases) -> None:
    truth_m = next(iter(cases.values()))["truth"][0, steps, :2]
    panel.line("Truth", *truth_m.T, color="black", linewidth=3, alpha=0.25)
    for label, runs in cases.items():
        panel.line(label, *runs["track"][0, steps, :2].T, color=_COLOURS[label], marker=".", linewidth=0.7)
    panel.axes.set(xlabel="x (m)", ylabel="y (m)")
    panel.axes.set_aspect("equal", adjustable="datalim")


def _errors(quantity: str, panel: Panel, cases: Cases) -> None:
    """Eq. 21, over the runs that have a row at that step."""
    for label, runs in cases.items():
        errors = runs.position_errors_m if quantity == POSITION else runs.velocity_errors_m_s
        rmse = np.ma.masked_invalid(errors**2).mean(axis=0).filled(np.nan) ** 0.5
        panel.line(label, np.arange(len(rmse)), rmse, color=_COLOURS[label], linewidth=1)
    _published(quantity, panel, cases)
    panel.axes.set(xlabel="step", ylabel=quantity, ylim=(0, None))


def _energies(panel: Panel, cases: Cases) -> None:
    for label, runs in cases.items():
        spent_j = runs.energy_by_step_j.cumsum(axis=1).T
        panel.curve(label, np.arange(len(spent_j)), list(spent_j), color=_COLOURS[label], marker="")
    _published(ENERGY, panel, cases)
    panel.axes.set(xlabel="step", ylabel=ENERGY, ylim=(0, None))


def _published(quantity: str, panel: Panel, cases: Cases) -> None:
    for label, value in TABLE_4[quantity].items():
        if label in cases:
            panel.published_level(label, value, _COLOURS[label])


def _traffic(study: Study) -> None:
    particles = np.arange(20, 1001, 20)
    with study.chart(12, "Numbers in one handover", panels=1, columns=1) as chart:
        panel = chart.panel(PAPERS, range(0), "by eqs. 26 and 27")
        for index, size in enumerate((2, 4, 6)):
            gaussian = np.full(len(particles), size + size * (size + 1) // 2)
            panel.line(f"PF, {size} dimensions", particles, (size + 1) * particles, color=f"C{index}")
            panel.line(f"GPF, {size} dimensions", particles, gaussian, color=f"C{index}", linestyle="--")
        panel.axes.set(xlabel="particles", ylabel="numbers sent", yscale="log")


def _table_4(study: Study) -> str:
    rows = [[name, "Published", *(f"{own[label]:.4f}" for label in SCHEMES)] for name, own in TABLE_4.items()]
    for terms in COLUMNS:
        seeds = study.chart_seeds(terms)
        cases = _cases(study, SCHEMES, terms, seeds, {}).values()
        figures = {name: [of_table_4(name, runs) for runs in cases] for name in TABLE_4}
        figures["coverage"] = [
            mean_interval(np.isfinite(runs.position_errors_m).mean(axis=1)) for runs in cases
        ]
        figures["handovers"] = [mean_interval(runs["handovers"]) for runs in cases]
        rows += [
            [name, f"{terms.name}, {show_seeds(seeds)}", *map(show, own)] for name, own in figures.items()
        ]
    return f"{TERMS_NOTE}\n\n{markdown(['', '', *SCHEMES], rows)}"

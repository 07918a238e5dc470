"""Figures 12 and 14-27 of the CTCI paper, and its claims.

The paper's plots are of mean error, data size and energy against one setting at a time, the others being
those of its Table 2. Data size counts every bit of the scheme's messages on every hop, headers included.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ...run import Run, emulate
from ...site import load_site
from .. import Interval, figures, mean_interval, ratio_interval
from .single_sensor import nearest_sensor_bounds
from .study import Runs, Settings, Study

SCHEMES = ("ctci", "tcat", "dcttp")
TABLE_2 = {"tracking.samples": 15}
ERROR, DATA, ENERGY = "mean_error_m", "data_bits_per_period", "energy_j.tracking"
_LABELS = {
    ERROR: "Mean error (m)",
    "rmse_m": "RMSE (m)",
    DATA: "Data size (bits a step)",
    ENERGY: "Energy of a run (J)",
    "distortion_ratio": "Distortion ratio",
}
_SEEDS = 8  # for each point of a figure
_MANY_SEEDS = 50  # for claims that turn on a small difference
_SAME = 0.1  # a ratio this near what the paper says counts as agreeing with it


def measure(run: Run) -> dict[str, Any]:
    variances_m2 = np.trace(nearest_sensor_bounds(run), axis1=1, axis2=2)
    return figures(run) | {"single_sensor_bound_m": float(np.sqrt(np.nanmean(variances_m2)))}


def _runs(
    study: Study, schemes: Sequence[str], seed_count: int, settings: Sequence[Settings]
) -> dict[str, list[Runs]]:
    seeds = study.seeds(full=seed_count, quick=2)
    return study.runs("ctci", schemes, seeds, [{**TABLE_2, **own} for own in settings], measure)


class Series:
    """Some schemes' runs along one setting."""

    def __init__(
        self,
        study: Study,
        label: str,
        xs: Sequence[float],
        schemes: Sequence[str],
        at: Callable[[Any], Settings],
    ) -> None:
        self.study, self.label, self.xs = study, label, xs
        self.runs = _runs(study, schemes, _SEEDS, [at(x) for x in xs])

    def at(self, scheme: str, x: float, key: str) -> Any:
        return self.runs[scheme][self.xs.index(x)][key]

    def change(self, scheme: str, key: str) -> Interval:
        """The figure at the last setting, over that at the first."""
        return ratio_interval(self.at(scheme, self.xs[-1], key), self.at(scheme, self.xs[0], key))

    def between(self, above: str, below: str, key: str, x: float) -> Interval:
        return ratio_interval(self.at(above, x, key), self.at(below, x, key))

    def draw(self, axes: Axes, key: str) -> None:
        for scheme, runs in self.runs.items():
            if not np.isnan(runs[0][key]).all():
                colour = f"C{SCHEMES.index(scheme)}"
                self.study.curve(axes, self.xs, [own[key] for own in runs], scheme.upper(), color=colour)
        axes.set(xlabel=self.label, ylabel=_LABELS[key], ylim=(0, None))

    def plot(self, first_number: int, subject: str, keys: Sequence[str] = (ERROR, DATA, ENERGY)) -> None:
        for number, key in enumerate(keys, first_number):
            with self.study.figure(number, f"{_LABELS[key].partition(' (')[0]} against {subject}") as (axes,):
                self.draw(axes, key)


def reproduce(study: Study) -> None:
    _typical_run(study)
    for section in (_headline, _node_count, _range, _samples, _noise, _compression):
        section(study)


def _typical_run(study: Study) -> None:
    run = emulate(load_site("ctci", TABLE_2, "ctci"), 0)
    assert run.truth is not None
    bounds_m2, turn = nearest_sensor_bounds(run), np.linspace(0, 2 * np.pi, 60)
    circle = np.array([np.cos(turn), np.sin(turn)])
    shown = [(round(final.time_s), row) for final in run.finals for row in final.rows if row.cloud]
    with study.figure(12, "The estimate's distribution in a typical run", panels=2) as (whole, close):
        for axes, rows in ((whole, shown), (close, shown[len(shown) // 2 :][:4])):
            steps = [step for step, _ in rows]
            axes.plot(*run.truth.xy_m[steps].T, "k.-", linewidth=0.8, label="Target")
            axes.plot([row.x for _, row in rows], [row.y for _, row in rows], "C0x", label="CTCI's estimate")
            for step, row in rows:
                assert row.cloud is not None
                (contour,) = axes.fill(*np.transpose(row.cloud.contour), color="C0", alpha=0.3)
                ellipse_m = run.truth.xy_m[step, :, None] + np.linalg.cholesky(bounds_m2[step]) @ circle
                (bound,) = axes.plot(*ellipse_m, "C3", linewidth=0.8)
            contour.set_label("Contour of the samples")
            bound.set_label("Nearest sensor's bound (eq. 9), 1σ")
            axes.set(xlabel="x (m)", ylabel="y (m)")
            axes.set_aspect("equal", adjustable="datalim")


def _errors(study: Study, scheme: str, settings: Settings | None = None) -> Any:
    (runs,) = _runs(study, [scheme], _MANY_SEEDS, [settings or {}])[scheme]
    return runs[ERROR]


def _headline(study: Study) -> None:
    ctci, tcat, dcttp = (_errors(study, scheme) for scheme in SCHEMES)
    ours = ratio_interval(tcat, ctci)
    study.claim("TCAT's error ÷ CTCI's", "1.2", ours, ours.low > 1 and ours.high >= 1.2, _SAME_FILTER)
    ours = ratio_interval(dcttp, ctci)
    study.claim("DCTTP's error ÷ CTCI's", "2 or more", ours, ours.low >= 2, _SPARSE)


def _trend(study: Study, text: str, ours: Interval, rises: bool, cause: str = "") -> None:
    study.claim(
        text, "above 1" if rises else "below 1", ours, ours.low > 1 if rises else ours.high < 1, cause
    )


def _level(study: Study, text: str, ours: Interval, cause: str) -> None:
    study.claim(text, "about 1", ours, abs(ours.value - 1) <= _SAME, cause)


def _energy_order(series: Series, x: float, where: str) -> None:
    _trend(series.study, f"Energy {where}: TCAT ÷ CTCI", series.between("tcat", "ctci", ENERGY, x), False)
    _trend(series.study, f"Energy {where}: CTCI ÷ DCTTP", series.between("ctci", "dcttp", ENERGY, x), False)


def _node_count(study: Study) -> None:
    counts = (150, 230, 500) if study.quick else (150, 200, 230, 350, 500)
    series = Series(study, "Sensor nodes", counts, SCHEMES, lambda count: {"nodes.count": count})
    series.plot(14, "the number of nodes")
    for scheme in SCHEMES:
        text = f"{scheme.upper()}'s error at 500 nodes ÷ at 150"
        _trend(study, text, series.change(scheme, ERROR), False, _SPARSE)
    _level(
        study, "Data size at 230 nodes: DCTTP ÷ TCAT", series.between("dcttp", "tcat", DATA, 230), _HEADERS
    )
    for scheme in ("tcat", "ctci"):
        _level(
            study, f"{scheme.upper()}'s data size at 500 nodes ÷ at 150", series.change(scheme, DATA), _HOPS
        )
    _energy_order(series, 500, "at 500 nodes")


def _range(study: Study) -> None:
    ranges_m = (15, 30) if study.quick else (15, 22, 30)
    series = Series(
        study,
        "Transmission range (m)",
        ranges_m,
        SCHEMES,
        lambda m: {"radio.range_m": m, "sensor.reach_m": m},
    )
    series.plot(17, "the transmission range")
    for scheme in SCHEMES:
        text = f"{scheme.upper()}'s error at a range of 30 m ÷ at 15 m"
        _trend(study, text, series.change(scheme, ERROR), scheme == "dcttp", _WIDE_AREA)
    _energy_order(series, 30, "at a range of 30 m")


def _samples(study: Study) -> None:
    counts = (5, 15, 40) if study.quick else (5, 10, 15, 25, 40)
    series = Series(study, "Samples", counts, SCHEMES[:2], lambda count: {"tracking.samples": count})
    series.plot(20, "the number of samples")
    ours = ratio_interval(_errors(study, "ctci", {"tracking.samples": 40}), _errors(study, "ctci"))
    _level(study, "CTCI's error with 40 samples ÷ with 15", ours, _NARROW)


def _noise(study: Study) -> None:
    sigmas_m = (0.5, 4) if study.quick else (0.5, 1, 2, 4)
    series = Series(
        study,
        "Deviation of range (m); that of bearing is 1°",
        sigmas_m,
        SCHEMES[:2],
        lambda sigma_m: {"sensor.range_sigma_m": sigma_m, "sensor.bearing_sigma_deg": 1},
    )
    with study.figure(23, "Error against the noise of ranges") as (axes,):
        for key, label, style in (
            ("single_sensor_bound_m", "One reading's bound (eq. 9)", "--"),
            ("bound_m", "Posterior bound, all nodes", ":"),
        ):
            study.curve(
                axes, sigmas_m, [own[key] for own in series.runs["ctci"]], label, color="k", linestyle=style
            )
        series.draw(axes, "rmse_m")
    ours = ratio_interval(series.at("ctci", 4, "rmse_m"), series.at("ctci", 4, "single_sensor_bound_m"))
    _level(study, "CTCI's RMSE ÷ eq. 9's bound, at a range noise of 4 m", ours, _NO_FLOOR)


def _compression(study: Study) -> None:
    bounds = (0, 0.8, 2) if study.quick else (0, 0.4, 0.8, 1.4, 2, 3)
    series = Series(
        study,
        "Compression bound η",
        bounds,
        ("ctci", "dcttp"),
        lambda bound: {"ctci.compression_bound": bound},
    )
    series.runs |= _runs(study, ["tcat"], _SEEDS, [{}] * len(bounds))  # it has no bound
    series.plot(24, "the compression bound", (ERROR, DATA, "distortion_ratio", ENERGY))
    ours = ratio_interval(
        *(_errors(study, "ctci", {"ctci.compression_bound": bounds[end]}) for end in (-1, 0))
    )
    _level(study, "CTCI's error at the largest bound ÷ at 0", ours, _OTHER_DRAWS)
    _trend(study, "DCTTP's error at the largest bound ÷ at 0", series.change("dcttp", ERROR), True)
    ours = mean_interval(series.at("ctci", 2, "distortion_ratio"))
    study.claim("CTCI's distortion ratio at a bound of 2", "nearly 1", ours, ours.low > 1 - _SAME)


_SPARSE = "The change is smaller than the spread between runs."
_HEADERS = (
    "Each range pays for a header and a tag, and each cluster near the target sends a report of its own."
)
_HOPS = "With more nodes the tree takes more and shorter hops, and more nodes narrow the bounding area."
_WIDE_AREA = (
    "The members are the nearest nodes at any range, and a reading is far sharper than the bounding area."
)
_NARROW = "A 2° bearing gives weight to only a few of 15 samples, so more still help."
_NO_FLOOR = "Eq. 9 bounds one reading of one sensor. Two members' bearings cross, and their filters remember."
_SAME_FILTER = (
    "The gain is within the spread between runs: a reading is far sharper than either bounding area."
)
_OTHER_DRAWS = "The fix does not use the bitmap, but packets of other lengths lead to other random draws."

"""How often a track is confidently wrong: on odd sites, and on real recordings where there are any.

python -m tests.benchmarks.bench_odd_sites [--tuning] [--first N] [--count N] [--site SEED] [--only PART]

A row is confidently wrong if the truth is over 1 m and over five of its own deviations away. Coverage is
the share of periods with a row; "sensed" counts only periods in which some node had a reading.
"""

import argparse
import math
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from swarmtrack import api
from tests.benchmarks.odd_sites import REPORT, TUNING, odd_site

SETTLE_S = 5
WRONG_M, WRONG_DEVIATIONS = 1, 5
CHI2_95 = 5.991
WORST_SITES = 8
HERD_SEEDS = range(4)
HERD_SETTINGS = {"target.duration_s": 6 * 3600}
RECORDINGS = Path(__file__).parents[3] / "shared" / "recordings"


class Figures(NamedTuple):
    """Sums over the rows and periods of a run."""

    rows: float
    wrong: float
    inside: float
    square_m2: float
    periods: float
    covered: float
    sensed: float
    sensed_covered: float
    centroid_rmse_m: float
    energy_j: float

    @property
    def rmse_m(self):
        return math.sqrt(self.square_m2 / self.rows) if self.rows else math.nan

    @property
    def wrong_share(self):
        return self.wrong / max(1, self.rows)


def _truth_m(truth, time_s):
    return np.column_stack([np.interp(time_s, truth.time_s, axis) for axis in truth.xy_m.T])


def _centroids_m(run, chosen=slice(None)):
    """By period, the mean place of the nodes with a reading, each weighted by its inverse square distance."""
    sums = defaultdict(lambda: np.zeros(3))
    readings = run.readings
    for time_s, node, value in zip(
        readings.time_s[chosen], readings.node[chosen], readings.value[chosen], strict=True
    ):
        sensor = run.site.sensor_table[run.layout.sensor[node]]
        if sensor.kind == "bearing":
            distance_m = sensor.reach_m / 2
        elif sensor.kind == "acoustic":
            distance_m = math.sqrt(sensor.source / max(value, sensor.source / sensor.reach_m**2))
        elif sensor.kind == "rssi":
            distance_m = 10 ** ((sensor.dbm_at_1m - value) / (10 * sensor.path_exponent))
        else:
            distance_m = value
        period = math.ceil(time_s / run.site.period_s - 1e-6)
        sums[period] += np.array([*run.layout.xy_m[node], 1]) / max(distance_m, 0.1) ** 2
    return {period: total[:2] / total[2] for period, total in sums.items()}


def _squares_m2(centroids_m, truth, period_s):
    misses_m = np.array([*centroids_m.values()]) - _truth_m(truth, np.array([*centroids_m]) * period_s)
    return np.sum(misses_m**2, axis=1)


def measure(run, track=None):
    """The figures of a run with one target, or of another `track` through the same world."""
    track = run.track if track is None else track
    period_s = run.site.period_s
    first = math.ceil((run.truth.time_s[0] + SETTLE_S) / period_s - 1e-6)
    periods = range(first, math.floor(run.truth.time_s[-1] / period_s + 1e-6) + 1)
    track = track[np.isin(np.rint(track[:, 0] / period_s), periods)]
    dx, dy = (track[:, 2:4] - _truth_m(run.truth, track[:, 0])).T
    sxx, sxy, syy = track[:, 6:9].T
    square_m2 = dx * dx + dy * dy
    form, determinant = syy * dx * dx - 2 * sxy * dx * dy + sxx * dy * dy, sxx * syy - sxy * sxy
    covered = set(np.rint(track[:, 0] / period_s))
    centroids_m = {period: xy_m for period, xy_m in _centroids_m(run).items() if period in periods}
    return Figures(
        rows=len(track),
        wrong=np.sum((square_m2 > WRONG_M**2) & (form > WRONG_DEVIATIONS**2 * determinant)),
        inside=np.sum((determinant > 0) & (form <= CHI2_95 * determinant)),
        square_m2=square_m2.sum(),
        periods=len(periods),
        covered=len(covered),
        sensed=len(centroids_m),
        sensed_covered=len(covered & centroids_m.keys()),
        centroid_rmse_m=math.sqrt(np.mean(_squares_m2(centroids_m, run.truth, period_s))),
        energy_j=run.summary["energy_j"]["tracking"],
    )


def _geometric_mean(ratios):
    """Of the sites on which both trackers gave rows."""
    return math.exp(np.nanmean(np.log(ratios)))


HEADING = (
    f"  {'':24} sites  wrong  worst  over 5%  inside  coverage  sensed  RMSE ÷ central  centroid's  energy, J"
)


def show(label, figures, central):
    """One line for some sites. The centroid's RMSE is also divided by `central`'s."""
    total = Figures(*np.sum(figures, axis=0))
    shares = [site.wrong_share for site in figures]
    central_m = np.array([site.rmse_m for site in central])
    print(
        f"  {label:24} {len(figures):5} {total.wrong_share:6.2%} {max(shares):6.1%}"
        f" {sum(share > 0.05 for share in shares):8} {total.inside / max(1, total.rows):7.1%}"
        f" {total.covered / total.periods:9.1%} {total.sensed_covered / total.sensed:7.1%}"
        f" {_geometric_mean([site.rmse_m for site in figures] / central_m):15.2f}"
        f" {_geometric_mean([site.centroid_rmse_m for site in figures] / central_m):11.2f}"
        f" {total.energy_j / len(figures):10.4f}"
    )


def show_sites(sites, figures, central):
    """The figures of all sites, then by layout and by kind, then the worst sites."""
    groups = {"all": range(len(sites))}
    for key in ("layout", "kind"):
        for name in sorted({getattr(site, key) for site in sites}):
            groups[name] = [index for index, site in enumerate(sites) if getattr(site, key) == name]
    groups["real errors"] = [index for index, site in enumerate(sites) if "faults" in site.keys]
    print(HEADING)
    for label, members in groups.items():
        if members:
            show(label, [figures[index] for index in members], [central[index] for index in members])
    ranked = sorted(zip(sites, figures, central, strict=True), key=lambda row: -row[1].wrong_share)
    for site, own, reference in ranked[:WORST_SITES]:
        print(
            f"  {own.wrong_share:6.1%} wrong, {own.rmse_m:5.2f} m (central {reference.rmse_m:5.2f} m)  {site}"
        )


def _run(paths, scheme, seeds):
    return [measure(api.emulate(path, scheme, seed)) for path, seed in zip(paths, seeds, strict=True)]


def sites(options):
    """Odd sites"""
    seeds = options.site or (TUNING if options.tuning else REPORT)[options.first :][: options.count]
    drawn = [odd_site(seed) for seed in seeds]
    with tempfile.TemporaryDirectory() as scratch:
        paths = [site.write((options.dump or Path(scratch)) / str(site.seed)) for site in drawn]
        figures = {scheme: _run(paths, scheme, seeds) for scheme in (options.scheme, "central")}
    for scheme, own in figures.items():
        print(f" {scheme}")
        show_sites(drawn, own, figures["central"])


def recordings(options):
    """Real recordings"""
    paths = sorted(options.recordings.glob("*/scenario.toml"))
    if not paths:
        print(f"  skipped: none in {options.recordings}")
    for path in paths:
        for scheme in (options.scheme, "central"):
            label = f"  {path.parent.name:16} {scheme:8}"
            try:
                own = measure(api.emulate(path, scheme))
            except api.InputError as error:
                print(f"{label} refused: {error}")
                continue
            print(
                f"{label} RMSE {own.rmse_m:6.3f} m (centroid {own.centroid_rmse_m:5.2f} m),"
                f" wrong {own.wrong_share:6.2%}, inside {own.inside / max(1, own.rows):6.1%},"
                f" coverage {own.covered / own.periods:6.1%}",
                flush=True,
            )


def herd(options):
    """The herd's first hours"""
    for seed in HERD_SEEDS:
        run, central = (
            api.emulate("herd", scheme, seed, HERD_SETTINGS) for scheme in (options.scheme, "central")
        )
        squares_m2 = [
            _squares_m2(
                _centroids_m(run, run.readings.tag == tag),
                run.truth.select(run.truth.target == tag),
                run.site.period_s,
            )
            for tag in np.unique(run.truth.target)
        ]
        print(
            f"  seed {seed}: {options.scheme} {run.summary['rmse_m']:.0f} m,"
            f" centroid {math.sqrt(np.mean(np.concatenate(squares_m2))):.0f} m,"
            f" central {central.summary['rmse_m']:.0f} m, bound {run.summary['bound_m']:.0f} m",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", choices=["sites", "recordings", "herd"])
    parser.add_argument("--scheme", default="frugal")
    parser.add_argument("--tuning", action="store_true", help="the sites on which constants may be chosen")
    parser.add_argument("--count", type=int, default=360)
    parser.add_argument("--first", type=int, default=0, help="skip so many sites at the start of the range")
    parser.add_argument("--site", type=int, action="append", metavar="SEED", help="only this one; repeatable")
    parser.add_argument("--dump", type=Path, metavar="FOLDER", help="keep each site's files in FOLDER/SEED")
    parser.add_argument("--recordings", type=Path, default=RECORDINGS, metavar="FOLDER")
    options = parser.parse_args()
    for part in (sites, recordings, herd):
        if part.__name__ == (options.only or ("sites" if options.site else part.__name__)):
            print(part.__doc__, flush=True)
            part(options)


if __name__ == "__main__":
    main()

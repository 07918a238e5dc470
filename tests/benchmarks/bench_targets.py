"""Several targets on the site of `walk`: ten tags, five anonymous ones in clutter, and clutter alone.

python -m tests.benchmarks.bench_targets [--seeds FIRST LAST] [--only PART]... [--keep FOLDER] [--jobs N]
"""

import argparse
from pathlib import Path

import numpy as np
from joblib import Memory, Parallel, delayed

from swarmtrack.reproduce.claims import show
from swarmtrack.run.scoring import score
from swarmtrack.run.world import make_world
from swarmtrack.site import load_layout, load_site
from swarmtrack.studies import Case, mean_interval, ratio_interval, sweep
from tests.benchmarks import nearest_neighbour

CLUTTER = {"sensor.detection": 0.9, "sensor.false_alarms": 0.1}
ANONYMOUS = {
    "meeting within 5 m": CLUTTER | {"target.count": 5, "target.meet_within_m": 5},
    "wandering": CLUTTER | {"target.count": 5, "target.duration_s": 60},
}
PARTS = ("tagged", "anonymous", "peer", "clutter")
ENERGY = "energy_j.tracking"


def line(label, text, goal=""):
    print(f"  {label:44} {text:30} {goal}".rstrip(), flush=True)


def run(cases, seeds, options):
    results = sweep(cases, seeds, out=options.keep, jobs=options.jobs)
    if results.failures:
        raise SystemExit(f"a run failed: {results.failures[0]}")
    return results


def tagged(seeds, options):
    print("Ten tagged targets, against one")
    cases = [Case("walk", "frugal", {"target": {"count": n, "tag": 1, "duration_s": 60}}) for n in (10, 1)]
    results = run(cases, seeds, options)
    ten_m, one_m = (results.interval("pooled_rmse_m", case).value for case in range(2))
    ten_j, one_j = results.values(ENERGY)
    worst = results.values("coverage")[0]
    line("worst target's coverage: mean, least", f"{worst.mean():.1%}, {worst.min():.1%}", "at least 98%")
    line("pooled RMSE ÷ one's", f"{ten_m / one_m:.2f} ({ten_m:.3f} m)", "at most 1.5; aim 1.1")
    line("energy a target ÷ one's", show(ratio_interval(ten_j / 10, one_j)), "at most 1; aim 0.7")


def peer_figures(site, layout, world, tuning):
    rows = nearest_neighbour.track(site, layout, world.readings, tuning)
    result = score(rows, world.truth, site.period_s, np.zeros(1, np.int64))
    return result.gospa_m, result.id_switches


def peer(settings, seeds, options, tuning=None):
    """Stone Soup's mean GOSPA and id switches, by seed. Kept results are keyed by the readings themselves."""
    site = load_site("walk", settings)
    kept = Memory(options.keep, verbose=0).cache(_keyed, ignore=["site", "layout", "world"])
    jobs = []
    for seed in seeds:
        layout = load_layout(site, seed)
        world = make_world(site, layout, seed)
        key = (tuple(world.readings), layout.xy_m, Path(nearest_neighbour.__file__).read_bytes())
        jobs.append(delayed(kept)(key, site, layout, world, tuning or nearest_neighbour.Tuning()))
    return np.array(Parallel(options.jobs or -1)(jobs)).T


def _keyed(key, site, layout, world, tuning):
    return peer_figures(site, layout, world, tuning)


def anonymous(seeds, options, ours):
    for name, settings in ANONYMOUS.items():
        print(f"Five anonymous targets, {name}")
        peer_gospa_m, peer_switches = peer(settings, seeds, options)
        line("Stone Soup: GOSPA (m)", show(mean_interval(peer_gospa_m)))
        line("Stone Soup: id switches a run", show(mean_interval(peer_switches)))
        if not ours:
            continue
        results = run([Case("walk", scheme, settings) for scheme in ("frugal", "central")], seeds, options)
        gospa_m = results.values("gospa_m")
        line("GOSPA (m)", show(mean_interval(gospa_m[0])), f"central: {gospa_m[1].mean():.3g}")
        line("GOSPA ÷ Stone Soup's", show(ratio_interval(gospa_m[0], peer_gospa_m)), "at most 1.5; aim 1")
        line("energy ÷ central's", show(ratio_interval(*results.values(ENERGY))), "at most 0.5; aim 0.25")
        line("id switches a run", show(results.interval("id_switches", 0)), "under 1")


def clutter(seeds, options):
    print("An hour of clutter with no target")
    case = Case("walk", "frugal", CLUTTER | {"target.count": 0, "target.duration_s": 3600})
    tracks = run([case], seeds[:3], options).values("tracks")[0]
    line("false tracks in each hour", ", ".join(f"{count:.0f}" for count in tracks), "at most 1")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 29), metavar=("FIRST", "LAST"))
    parser.add_argument("--only", choices=PARTS, action="append", help="peer is Stone Soup's side alone")
    parser.add_argument("--keep", type=Path, help="a folder in which finished runs are kept")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    seeds, parts = range(options.seeds[0], options.seeds[1] + 1), options.only or PARTS
    if "tagged" in parts:
        tagged(seeds, options)
    if "anonymous" in parts or "peer" in parts:
        anonymous(seeds, options, "anonymous" in parts)
    if "clutter" in parts:
        clutter(seeds, options)


if __name__ == "__main__":
    main()

"""Several targets on the site of `walk`: ten tags, five anonymous ones in clutter, and clutter alone.

python -m tests.benchmarks.bench_targets [--seeds FIRST LAST] [--only PART]... [--keep FOLDER] [--jobs N]
"""

from pathlib import Path

import numpy as np
from joblib import Memory, Parallel, delayed

from swarmtrack.run.scoring import score
from swarmtrack.run.world import make_world
from swarmtrack.site import load_layout, load_site
from swarmtrack.studies import Case, mean_interval, ratio_interval
from swarmtrack.studies.intervals import show
from tests.benchmarks import nearest_neighbour
from tests.benchmarks.seeded import ENERGY, line, main, run

CLUTTER = {"sensor.detection": 0.9, "sensor.false_alarms": 0.1}
ANONYMOUS = {
    "meeting within 5 m": CLUTTER | {"target.count": 5, "target.meet_within_m": 5},
    "wandering": CLUTTER | {"target.count": 5, "target.duration_s": 60},
}


def tagged(seeds, options):
    """Ten tagged targets, against one"""
    cases = [Case("walk", "frugal", {"target": {"count": n, "tag": 1, "duration_s": 60}}) for n in (10, 1)]
    results = run(cases, seeds, options)
    ten_m, one_m = (results.interval("pooled_rmse_m", case).value for case in range(2))
    ten_j, one_j = results.values(ENERGY)
    worst = results.values("coverage")[0]
    line("worst target's coverage: mean, least", f"{worst.mean():.1%}, {worst.min():.1%}", "at least 98%")
    line("pooled RMSE ÷ one's", f"{ten_m / one_m:.2f} ({ten_m:.3f} m)", "at most 1.5; aim 1.1")
    line("energy a target ÷ one's", show(ratio_interval(ten_j / 10, one_j)), "at most 1; aim 0.7")


def peer_figures(key, site, layout, world, tuning):
    rows = nearest_neighbour.track(site, layout, world.readings, tuning)
    result = score(rows, world.truth, site.period_s, np.zeros(1, np.int64))
    return result.gospa_m, result.id_switches


def peer(settings, seeds, options):
    """Stone Soup's mean GOSPA and id switches, by seed. Kept results are keyed by the readings themselves."""
    site = load_site("walk", settings)
    kept = Memory(options.keep, verbose=0).cache(peer_figures, ignore=["site", "layout", "world"])
    jobs = []
    for seed in seeds:
        layout = load_layout(site, seed)
        world = make_world(site, layout, seed)
        key = (tuple(world.readings), layout.xy_m, Path(nearest_neighbour.__file__).read_bytes())
        jobs.append(delayed(kept)(key, site, layout, world, nearest_neighbour.Tuning()))
    return np.array(Parallel(options.jobs or -1)(jobs)).T


def anonymous(seeds, options):
    """Five anonymous targets in clutter"""
    for name, settings in ANONYMOUS.items():
        print(f" {name}")
        peer_gospa_m, peer_switches = peer(settings, seeds, options)
        line("Stone Soup: GOSPA (m)", show(mean_interval(peer_gospa_m)))
        line("Stone Soup: id switches a run", show(mean_interval(peer_switches)))
        results = run([Case("walk", scheme, settings) for scheme in ("frugal", "central")], seeds, options)
        gospa_m = results.values("gospa_m")
        line("GOSPA (m)", show(mean_interval(gospa_m[0])), f"central: {gospa_m[1].mean():.3g}")
        line("GOSPA ÷ Stone Soup's", show(ratio_interval(gospa_m[0], peer_gospa_m)), "at most 1.5; aim 1")
        line("energy ÷ central's", show(ratio_interval(*results.values(ENERGY))), "at most 0.5; aim 0.25")
        line("id switches a run", show(results.interval("id_switches", 0)), "under 1")


def clutter(seeds, options):
    """An hour of clutter with no target"""
    case = Case("walk", "frugal", CLUTTER | {"target.count": 0, "target.duration_s": 3600})
    tracks = run([case], seeds[:3], options).values("tracks")[0]
    line("false tracks in each hour", ", ".join(f"{count:.0f}" for count in tracks), "at most 1")


if __name__ == "__main__":
    main(__doc__, [tagged, anonymous, clutter], last_seed=29)

"""Rooms in the built-in `home`, beside the strongest node's rule, and what its radars add to a position.

python -m tests.benchmarks.bench_home [--seeds 0 5] [--set key=value ...] [--no-radar-ratio]
"""

import argparse
import statistics

import numpy as np

from swarmtrack.run.emulation import emulate
from swarmtrack.run.sensor_models import site_sensors
from swarmtrack.site import load_site

# The radars' nodes stay, and see nothing.
TAGS_ALONE = ["sensors.radar.field_of_view_deg=0.001", "sensors.radar.false_alarms=0"]


def squared_errors_m2(run, site):
    """Of the tags' rows, by period and tag, while a radar of `site` has the person in view."""
    truth, track, score = run.truth, run.track, run.score
    radars = site_sensors(site, run.layout)[site.sensor_keys.index("sensors.radar")]
    seen = np.unique(radars.sight(truth.xy_m, truth.floor).point)
    in_view = set(zip(truth.time_s[seen].round(3).tolist(), truth.target[seen].tolist(), strict=True))
    keys = zip(track[score.row, 0].round(3).tolist(), score.target.tolist(), strict=True)
    return {
        key: error_m**2 for key, error_m in zip(keys, score.error_m.tolist(), strict=True) if key in in_view
    }


def pooled(figures, still_s):
    false = sum(
        (each["false_changes_an_hour"] or 0) * own_s for each, own_s in zip(figures, still_s, strict=True)
    )
    delays_s = [np.inf if each["median_delay_s"] is None else each["median_delay_s"] for each in figures]
    return (
        f"right {statistics.mean(each['right'] for each in figures):.1%}, "
        f"{false / sum(still_s):.2f} false changes an hour when still, "
        f"median delay {statistics.median(delays_s):g} s, {sum(each['changes'] for each in figures)} changes"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 5), metavar=("FIRST", "END"))
    parser.add_argument("--set", action="append", default=[], dest="overrides")
    parser.add_argument("--no-radar-ratio", action="store_true", help="halves the time")
    options = parser.parse_args()
    site, scores, pairs_m2 = load_site("home", options.overrides), [], []
    for seed in range(*options.seeds):
        run = emulate(site, seed)
        scores.append(rooms := run.summary["rooms"])
        print(f"seed {seed}: {pooled([rooms], [rooms['still_s']])}", flush=True)
        if not options.no_radar_ratio:
            fused = squared_errors_m2(run, site)
            alone = squared_errors_m2(emulate(load_site("home", options.overrides + TAGS_ALONE), seed), site)
            pairs_m2 += [(fused[key], alone[key]) for key in fused.keys() & alone.keys()]
    true_changes = sum(each["true_changes"] for each in scores)
    still_s = [each["still_s"] for each in scores]
    print(f"tracker:        {pooled(scores, still_s)}")
    print(f"strongest node: {pooled([each['strongest_node'] for each in scores], still_s)}")
    print(f"truth:          {true_changes} changes, {sum(still_s) / 3600:.1f} h still")
    if pairs_m2:
        fused_m, alone_m = np.sqrt(np.mean(pairs_m2, axis=0))
        print(f"radar in view:  RMSE {fused_m:.2f} m / {alone_m:.2f} m without = {fused_m / alone_m:.2f}")


if __name__ == "__main__":
    main()

"""Battery mode beside radios that are always on: the shortest lives, and what sleep costs the track."""

import numpy as np

from swarmtrack.planning.lives import Forecast
from swarmtrack.run import emulate
from swarmtrack.site import load_layout, load_site
from swarmtrack.studies import pooled_rmse
from tests.benchmarks.bench_profiles import PASTURE
from tests.benchmarks.seeded import line, main

HERD_S = 6 * 3600
LOSS = 0.1


def summaries(scenario, changes, seeds):
    return [emulate(load_site(scenario, changes), seed).summary for seed in seeds]


def rmse_m(runs):
    return pooled_rmse([run["rmse_m"] for run in runs], [run["rows"] for run in runs]).value


def lives_days(runs, boards):
    """Of each run, the shortest among those boards."""
    return [min(run["batteries"]["life_days"][str(board)] for board in boards) for run in runs]


def predicted_days(scenario, changes, seeds):
    """What `check` says of the first node to die, and of the first tag."""
    sites = [load_site(scenario, [*changes, f"seed={seed}"]) for seed in seeds]
    lives = [Forecast(site, load_layout(site)).lives(site.period_s) for site in sites]
    return {
        "node": [each.nodes.min() for each in lives],
        "tag": [each.tags.min(initial=np.inf) for each in lives],
    }


def compare(label, scenario, changes, seeds):
    """Returns the runs in battery mode."""
    site = load_site(scenario, changes)
    variants = {
        "battery mode": [*changes, "radio.battery_mode=true"],
        "always on": [*changes, "radio.battery_mode=false"],
        "battery mode, 10% loss": [*changes, "radio.battery_mode=true", f"radio.loss={LOSS}"],
    }
    runs = {name: summaries(scenario, variant, seeds) for name, variant in variants.items()}
    tags = [tag.id for tag in site.tag_boards]
    nodes = [board for board in runs["always on"][0]["batteries"]["life_days"] if int(board) not in tags]
    for name, variant in variants.items():
        predicted = predicted_days(scenario, variant, seeds)
        for role, boards in {"node": nodes, "tag": tags}.items():
            if boards:
                days = np.array(lives_days(runs[name], boards))
                errors = predicted[role] / days - 1
                line(
                    f"{label}, {name}: first {role}",
                    f"{days.mean():.1f} days (least {days.min():.1f})",
                    f"`check` is off by {errors.min():+.0%} to {errors.max():+.0%}",
                )
        coverages = [run["coverage"] for run in runs[name]]
        line(
            f"{label}, {name}: RMSE",
            f"{rmse_m(runs[name]):.3f} m ({rmse_m(runs[name]) / rmse_m(runs['always on']):.2f} times)",
            f"the worst target's coverage is {np.mean(coverages):.1%} (least {min(coverages):.1%})",
        )
    return runs["battery mode"]


def pasture(seeds, _):
    """16 nodes on 20 kJ at a period of 10 s, with one target always there"""
    for radio in ("espnow", "lora"):
        compare(radio, "walk", [*PASTURE, f"radio.profile={radio}"], seeds)


def walk(seeds, _):
    """`walk`"""
    runs = compare("espnow", "walk", ["radio.profile=espnow"], seeds)
    line("espnow: radios on", f"{np.mean([run['batteries']['radio_on_share'] for run in runs]):.1%}")
    setups_j = [run["energy_j"]["setup"] for run in summaries("walk", [], seeds)]
    line("first-order: set-up", f"{np.mean(setups_j):.3f} J (most {max(setups_j):.3f})")


def herd(seeds, _):
    """Six hours of `herd`, on the first two seeds"""
    compare("herd", "herd", [f"target.duration_s={HERD_S}"], seeds[:2])


if __name__ == "__main__":
    main(__doc__, [pasture, walk, herd], last_seed=9)

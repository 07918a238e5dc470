"""When the first node dies in battery mode, with and without the rule that spares scarce batteries.

Each site runs until a battery is empty. At time 0 the batteries are filled and shrunk, so that this takes
hours, and the life is scaled back up. Arguments: the number of seeds, the first seed, and names of sites.
"""

import sys
from contextlib import nullcontext
from dataclasses import replace
from unittest import mock

import numpy as np

from swarmtrack.run import Emulation
from swarmtrack.run.summary import DAY_S
from swarmtrack.run.world import cut
from swarmtrack.site import load_layout, load_site

from .bench_profiles import PASTURE

MOST_PERIODS = 3000
CORNER = ["nodes={count=24,field_m=[400,400],sink_m=[0,0]}", "radio.range_m=200"]
# The scenario, its changes, and the factor by which batteries shrink.
SITES = {
    "pasture": ("walk", [*PASTURE, "radio.profile=espnow"], 300),
    "pasture-lora": ("walk", [*PASTURE, "radio.profile=lora"], 400),
    "corner": ("walk", [*PASTURE, *CORNER, "radio.profile=espnow"], 300),
    "corner-lora": ("walk", [*PASTURE, *CORNER, "radio.profile=lora"], 400),
}
# Every third node's battery, as a multiple of the others'.
POWERS = {"equal": 1, "a third half full": 0.5, "a third on mains": np.inf}


def first_death(name, power, seed, spares):
    """In days; and the run's RMSE and coverage until then."""
    scenario, changes, shrinking = SITES[name]
    site = load_site(
        scenario, [*changes, "radio.battery_mode=true", f"target.duration_s={10 * MOST_PERIODS}"]
    )
    layout = load_layout(site, seed)
    stated_j = np.where(layout.ids % 3 == 1, POWERS[power] * site.nodes.battery_j, layout.stated_battery_j)
    never_scarce = mock.patch("swarmtrack_firmware.roles.sleeping.node.scarcity", return_value=0)
    with nullcontext() if spares else never_scarce:
        emulation = Emulation(site, seed, layout=replace(layout, stated_battery_j=stated_j))
        emulation.advance(0)
        nodes = emulation.network.nodes
        for board in nodes:
            board.spent_j -= board.usage().spent_j
            board.battery_j /= shrinking
        medium = emulation.network.medium
        while all(medium.spent_j(board) < board.battery_j for board in nodes):
            assert emulation.now_s < emulation.world.duration_s, "shrink the batteries further"
            emulation.advance(emulation.now_s + site.period_s)
        days = shrinking * emulation.now_s / DAY_S
        emulation.world = cut(emulation.world, emulation.now_s)
        summary = emulation.finish().summary
    return days, summary["rmse_m"], summary["coverage"]


def main():
    seeds, first_seed = map(int, sys.argv[1:3]) if sys.argv[2:] else (3, 0)
    print("| Site | Batteries | Without the rule | With it | Gain |\n|---|---|---|---|---|")
    for name in sys.argv[3:] or SITES:
        for power in POWERS:
            runs = [
                [first_death(name, power, first_seed + seed, spares) for seed in range(seeds)]
                for spares in (False, True)
            ]
            without, with_rule = np.mean(runs, axis=1)
            cells = ["{:.1f} days, {:.2f} m, {:.1%}".format(*figures) for figures in (without, with_rule)]
            print(
                f"| {name} | {power} | {' | '.join(cells)} | {with_rule[0] / without[0] - 1:+.0%} |",
                flush=True,
            )


if __name__ == "__main__":
    main()

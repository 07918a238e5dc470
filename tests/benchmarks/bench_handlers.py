"""What `frugal`'s handlers take on MicroPython, in pystones timed beside them, and what they allocate.

Recorded runs are replayed from the firmware's sources, with viper and the boards' own cipher.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from swarmtrack.planning.starter import create_site
from swarmtrack.site import load_site
from tests.benchmarks.bench_board_times import FORMS, SMALL, Replays, sort_of

# By `sort_of`: what it is, and the most pystones that its median should take.
ROWS = {
    "packet": ("a packet opened", 1.2),
    "unopened": ("a packet left unopened", None),
    "relay": ("a report relayed", 3),
    "call": ("a tag's call opened and kept", None),
    "take": ("an answer opened and taken", None),
    "question": ("a question heard", None),
    "speak": ("an answer sent", None),
    "ask": ("a question sent", None),
    "estimate": ("last answer, estimate and report", 25),
    "sink": ("a report at the sink", None),
}
LONGEST_GOAL = 80
COPIES = 5  # see `time_events`


def sites(folder):
    common = {"target.duration_s": 40}
    yield "walk", load_site("walk", SMALL | common, "frugal")
    create_site(folder / "starter", "tag")
    tags = {"sensor.driver.tags": [101, 102, 103], "target.tag": 101, "target.count": 3}
    yield (
        "the starter site, with three tags",
        load_site(folder / "starter/site.toml", common | tags, "frugal"),
    )


def with_paused_parts(events, amounts):
    """A long update pauses between handlers. Its last is given what all of them took."""
    totals, earlier = amounts.copy(), 0
    for index, event in enumerate(events):
        if event.did("filters.mixture:Mixture.settle"):
            totals[index] += earlier
            earlier = 0
        elif event.did("filters.gaussian_sum:GaussianSum.update"):
            earlier += amounts[index]
    return totals


def show(events, pystones, allocated):
    print(f"  {'':34}{'count':>6}{'median':>8}{'longest':>8}{'goal':>6}{'bytes':>8}")
    sorts = np.array([sort_of(event) for event in events])
    longest = pystones.max()
    pystones, allocated = (with_paused_parts(events, each) for each in (pystones, allocated))
    for sort, (label, goal) in ROWS.items():
        if (chosen := sorts == sort).any():
            figures = f"{chosen.sum():6}{np.median(pystones[chosen]):8.2f}{pystones[chosen].max():8.1f}"
            print(f"  {label:34}{figures}{goal or '':>6}{np.median(allocated[chosen]):8.0f}")
    print(f"  {'any handler':34}{len(events):6}{'':8}{longest:8.1f}{LONGEST_GOAL:6}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--form", choices=FORMS, default="viper", help="a Pycom runs bytecode")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for number, (label, site) in enumerate(sites(Path(temporary))):
            replays = Replays(Path(temporary, str(number)))
            replays.add(site, options.seed)
            print(label)
            show(replays.events, *replays.time(options.form, COPIES))


if __name__ == "__main__":
    main()

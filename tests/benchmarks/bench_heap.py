"""The heap of each scheme, role and kind of site on the 31-bit build, and of `frugal` over a long run."""

import tempfile
from pathlib import Path

from swarmtrack.planning.starter import create_site
from swarmtrack.schemes import built_in_schemes
from swarmtrack.site import load_site
from tests.benchmarks.seeded import main
from tests.firmware.heap import (
    DENSE_SITE,
    FOUR_TARGETS,
    SMALL_SITE,
    growth,
    leader_of_four,
    measure,
    with_driver,
)
from tests.firmware.replay import busiest, record
from tests.firmware.sites import starter_room
from tests.firmware.test_heap import KIB, LIMIT

PERIODS = 100_000
ONE_TARGET = DENSE_SITE | {"target": {"duration_s": 20}}
BATTERY_MODE = {"period_s": 300, "radio.battery_mode": True, "motion.noise_m2_s3": 0.0005}


def report(label, site, seed, trace=None, role="Node"):
    """The peak while tracking, and the heap in an update that makes the scheme give way."""
    if not trace:
        traces = [each for each in record(site, seed) if each.role.endswith(role)]
        trace = busiest(traces, 1)[0] if role == "Node" else max(traces, key=lambda each: each.sent)
    *tracking, updating = measure(site, trace, seed, samples=60, updating=["short"]).samples
    remark = "over the limit" if max(*tracking, updating) > LIMIT else ""
    print(
        f"  {label:36}{max(tracking) / KIB:6.1f} KiB; in an update{updating / KIB:6.1f}  {remark}", flush=True
    )


def sites(seeds, _):
    """`frugal`'s busiest node. First seed only."""
    seed = seeds[0]
    report("one target", with_driver("walk", ONE_TARGET, "frugal"), seed)
    site = with_driver("walk", DENSE_SITE | {"target": FOUR_TARGETS}, "frugal")
    report("four anonymous tracks", site, 0, leader_of_four(site))
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        report("32 beacons", starter_room(folder / "beacons", "beacon", duration_s=8), seed)
        mounted = starter_room(folder / "mounted", "beacon", duration_s=8, changes={"motion.height_m": 0})
        report("32 beacons, from a height", mounted, seed)
        site = starter_room(folder / "tags", "tag", duration_s=8)
        for label, role in (("32 tag boards", "Node"), ("their sink", "Sink"), ("a tag", "Tag")):
            report(label, site, seed, role=role)
        sleeping = starter_room(folder / "sleeping", "tag", duration_s=1500, changes=BATTERY_MODE)
        report("32 tag boards in battery mode", sleeping, seed)
        report("herd", load_site("herd", {"target.duration_s": 1800}), seed)
        report("herd with central", load_site("herd", {"target.duration_s": 1800}, "central"), seed)
        create_site(folder / "home", "beacon", home=True)
        report("a home's rooms", load_site(folder / "home/site.toml", {"target.duration_s": 20}), seed)


def schemes(seeds, _):
    """Each scheme's busiest node, with one target. First seed only."""
    for spec in built_in_schemes():
        is_on_walk = "range-bearing" in spec.sensors
        if is_on_walk or "acoustic" in spec.sensors:
            site = with_driver(*(("walk", ONE_TARGET) if is_on_walk else ("csifp", {})), spec.name)
            report(spec.name, site, seeds[0])


def long_run(*_):
    """A `frugal` node's peak bytes in each tenth of 100,000 periods."""
    site = with_driver("walk", SMALL_SITE | {"target": {"duration_s": PERIODS}}, "frugal")
    [trace] = record(site, only={1})
    heap = measure(site, trace, samples=4000)
    tenth = len(heap.samples) // 10
    print(" ", *(max(heap.samples[at * tenth : (at + 1) * tenth]) for at in range(10)))
    assert growth(heap) < KIB


if __name__ == "__main__":
    main(__doc__, [sites, schemes, long_run])

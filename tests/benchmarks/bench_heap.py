"""Each scheme's and role's heap on the 31-bit build, and a `frugal` node's over 100,000 periods."""

import tempfile
from pathlib import Path

from swarmtrack.schemes import built_in_schemes
from swarmtrack.site import load_site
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
from tests.firmware.test_heap import LIMIT

PERIODS = 100_000
HARDWARE = ("main", "swarmtrack_firmware.ports", "swarmtrack_firmware.drivers")


def report(label, site, trace):
    heap = measure(site, trace, by_module=True)
    code = sum(heap.modules.values())
    hardware = sum(size for name, size in heap.modules.items() if name.startswith(HARDWARE))
    figures = (heap.peak, code - hardware, hardware, heap.peak - code)
    print(f"{label:22}", *(f"{size / 1024:12.1f}" for size in figures), flush=True)
    assert heap.peak <= LIMIT, label
    roomy, short = (
        measure(site, trace, samples=20, updating=[room]).samples[-2:] for room in ("roomy", "short")
    )
    print(
        f"  in an update: {(roomy[1] - roomy[0]) / 1024:.1f} more, or {short[1] / 1024:.1f} on a short heap"
    )
    assert short[1] <= LIMIT, label


def report_loads():
    print(f"{'KiB':22}", *(f"{title:>12}" for title in ("peak", "node code", "port, driver", "data")))
    for spec in built_in_schemes():
        site = with_driver("walk" if "range-bearing" in spec.sensors else "csifp", {}, spec.name)
        report(spec.name, site, *busiest(record(site), 1))
    site = with_driver("walk", DENSE_SITE | {"target": FOUR_TARGETS}, "frugal")
    report("frugal, four tracks", site, leader_of_four(site))
    with tempfile.TemporaryDirectory() as folder:
        site = starter_room(Path(folder, "beacons"), "beacon", duration_s=8)
        report("frugal, 32 beacons", site, *busiest(record(site), 1))
        site = starter_room(Path(folder, "tags"), "tag", duration_s=8)
        traces = record(site)
        for label, role in (("frugal, 32 tag boards", ":Node"), ("their sink", ":Sink"), ("a tag", ":Tag")):
            of_role = [trace for trace in traces if trace.role.endswith(role)]
            report(label, site, max(of_role, key=lambda trace: trace.sent))
    site = load_site("herd", {"target.duration_s": 3000})
    nodes = [trace for trace in record(site) if trace.role.endswith("Node")]
    report("herd, on batteries", site, max(nodes, key=lambda trace: trace.sent))


def main():
    report_loads()
    site = with_driver("walk", SMALL_SITE | {"target": {"duration_s": PERIODS}}, "frugal")
    [trace] = record(site, only={1})
    heap = measure(site, trace, samples=4000)
    tenth = len(heap.samples) // 10
    peaks = [max(heap.samples[at * tenth : (at + 1) * tenth]) for at in range(10)]
    print(f"{PERIODS} periods, {len(trace.lines)} events; peak bytes in each tenth:", *peaks)
    assert growth(heap) < 1024


if __name__ == "__main__":
    main()

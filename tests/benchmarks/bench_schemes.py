"""CPU time of each scheme at 200 and 2,000 nodes, at the same density and on the same path.

python -m tests.benchmarks.bench_schemes [SCHEME]...
"""

import math
import os
import sys

from swarmtrack.run import Emulation
from swarmtrack.schemes import built_in_schemes
from swarmtrack.site import load_site
from tests.benchmarks.harness import cpu_s

COUNTS = (200, 2000)
DURATION_S = 60


def site_of(scheme, count):
    """The sink and the target's start keep their distance, so that reports go as many hops at both sizes."""
    scenario = "walk" if "range-bearing" in scheme.sensors else "csifp"
    small = load_site(scenario)
    side_m = small.nodes.field_m[0] * math.sqrt(count / small.nodes.count)
    shift_m = (side_m - small.nodes.field_m[0]) / 2
    settings = {
        "nodes.count": count,
        "nodes.field_m": [side_m, side_m],
        "nodes.sink_m": [side_m / 2, side_m / 2],
        "target.start_m": [metres + shift_m for metres in small.target.start_m],
        "target.free_s": DURATION_S,
    }
    return scenario, load_site(scenario, settings, scheme.name)


def measure(site):
    start_s = cpu_s()
    emulation = Emulation(site, 0)
    emulation.advance(-0.001)
    formed_s = cpu_s()
    summary = emulation.finish().summary
    return formed_s - start_s, cpu_s() - formed_s, summary


def main():
    os.environ.setdefault("SWARMTRACK_NUMBA", "0")  # else kernels are compiled part of the way through
    print("scheme   site    nodes  set-up s  tracking s  packets  us a packet  coverage")
    for scheme in built_in_schemes():
        if sys.argv[1:] and scheme.name not in sys.argv[1:]:
            continue
        measure(site_of(scheme, COUNTS[0])[1])  # imports are paid for once
        for count in COUNTS:
            scenario, site = site_of(scheme, count)
            setup_s, tracking_s, summary = measure(site)
            packets = summary["network"]["packets"]
            print(
                f"{scheme.name:8} {scenario:6} {count:6} {setup_s:9.2f} {tracking_s:11.2f} {packets:8} "
                f"{1e6 * tracking_s / packets:12.0f} {summary['coverage']:9.0%}",
                flush=True,
            )


if __name__ == "__main__":
    main()

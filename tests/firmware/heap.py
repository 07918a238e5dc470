"""A whole node's heap on the 31-bit build: main.py, ESP-NOW port, sensor driver, network, scheme and data.

python -m tests.firmware.heap SCENARIO [--scheme NAME] [--seed N] [--set KEY=VALUE]...
"""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from swarmtrack.boards.build import write_build
from swarmtrack.boards.bundle import bundle
from swarmtrack.boards.compiler import Interpreter
from swarmtrack.boards.node_files import node_configs
from swarmtrack.provision.owner import Owner
from swarmtrack.run import Emulation
from swarmtrack.site import load_layout, load_site
from tests.firmware.replay import ONBOARD, Recorder, Trace, busiest, record, scenario_parser
from tests.toolchain import run_micropython

DRIVERS = {
    "range-bearing": {"name": "ld2450"},
    "range": {"name": "ld2450"},
    "bearing": {"name": "ld2450"},
    "acoustic": {"name": "inmp441"},
    "rssi": {"name": "beacon", "addresses": {"1": "C3:00:00:12:34:56"}},
}
# Few nodes, so that each is often the leader and a long run is quick.
SMALL_SITE = {"nodes.count": 4, "nodes.field_m": [14, 14], "nodes.sink_m": [7, 7], "motion.max_speed_m_s": 2}
# As dense as the paper's site, so that the tables are full.
DENSE_SITE = {"nodes.count": 32, "nodes.field_m": [35, 35], "nodes.sink_m": [0, 0]}
# Slow enough to stay together, so that one node comes to lead them all.
FOUR_TARGETS = {"count": 4, "duration_s": 40, "meet_within_m": 2, "push_m_s2": 0.02}


@dataclass
class Heap:
    samples: list[int]  # live bytes after a collection, at even steps through the run; the first is at boot
    modules: dict[str, int]  # bytes that importing each took

    @property
    def peak(self) -> int:
        return max(self.samples)


def growth(heap: Heap) -> int:
    """From the peak of the run's second quarter, when all has been loaded, to that of its last."""
    quarter = len(heap.samples) // 4
    return max(heap.samples[-quarter:]) - max(heap.samples[quarter : 2 * quarter])


def with_driver(scenario, overrides=(), scheme=None):
    site = load_site(scenario, overrides, scheme)
    if site.sensor.driver:
        return site
    driver = type(site.sensor).model_validate(
        site.sensor.model_dump(exclude_unset=True) | {"driver": DRIVERS[site.sensor.kind]}
    )
    return site.model_copy(update={"sensor": driver})


def leader_of_four(site) -> Trace:
    """Of a `frugal` node that leads four tracks at once, in the first seed that has one."""
    for seed in range(20):
        recorder = Recorder()
        emulation = Emulation(site, seed, make_node=recorder.make_node)
        for time_s in range(int(emulation.end_s)):
            emulation.advance(time_s + 0.9)
            for board in emulation.network.boards[1:]:
                if len(board.node.scheme.leader.tracks) == 4:
                    emulation.finish()
                    return next(trace for trace in recorder.traces if trace.settings["node"] == board.id)
    raise AssertionError("no node leads four tracks")


def measure(site, trace: Trace, seed=0, samples=200, by_module=False, updating=()) -> Heap:
    """With `updating` as ["roomy"] or ["short"], a last sample is of an update on such a heap."""
    node = trace.settings["node"]
    config = node_configs(site, load_layout(site, seed), "esp32", node)[node] | {"settings": trace.settings}
    with tempfile.TemporaryDirectory() as temporary:
        build, path = Path(temporary, "build"), Path(temporary, "trace.jsonl")
        write_build({node: config}, bytes(range(16)), Interpreter(), build, Owner(bytes(16)))
        folder = build / f"node-{node}"
        (folder / "node.json").write_text(json.dumps(config))
        with path.open("w") as file:
            trace.write(file)

        def run(*arguments):
            printed = run_micropython(
                "wasm", ONBOARD / "heap.py", folder, *arguments, path=[ONBOARD], timeout_s=3600
            )
            return printed.splitlines()

        *printed, loaded = run(path, len(trace.lines), samples, *updating)
        sizes = [int(size) for size in printed]
        *replaying, ended = sizes[: len(sizes) - len(updating)]
        sizes = [size - (replaying[-1] - ended) for size in replaying] + sizes[len(replaying) + 1 :]
        modules = {}
        if by_module:
            names = sorted(set(loaded.split()) - {"main"}, key=lambda name: (len(bundle([name])), name))
            totals = [0, *map(int, run("-", "main", *names))]
            modules = {name: totals[at + 1] - totals[at] for at, name in enumerate(["main", *names])}
    return Heap(sizes, modules)


def main() -> None:
    options = scenario_parser("Print the busiest node's heap by module.").parse_args()
    site = with_driver(options.scenario, options.set, options.scheme)
    [trace] = busiest(record(site, options.seed), 1)
    heap = measure(site, trace, options.seed, by_module=True)
    rows = sorted(heap.modules.items(), key=lambda row: -row[1])
    rows += [
        (
            "objects and buffers at boot, less the modules then unloaded",
            heap.samples[0] - sum(heap.modules.values()),
        ),
        ("growth to the run's peak", heap.peak - heap.samples[0]),
    ]
    for name, size in rows:
        print(f"{size:7}  {name.removeprefix('swarmtrack_')}")
    print(
        f"{heap.peak:7}  bytes = {heap.peak / 1024:.1f} KiB, node {trace.settings['node']} of {site.scheme}"
    )
    print("A module that fills the pool of names is charged for the whole of the next, twice as large.")


if __name__ == "__main__":
    main()

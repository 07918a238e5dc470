"""A season of `herd`, in which the busiest relay dies and the gateway is away for three days.

Arguments: the days, and the seed. Run `swarmtrack compile` first. Ctrl-C ends it with that day.
"""

import resource
import signal
import sys
import tempfile
import threading
import time
from collections import defaultdict, deque
from pathlib import Path

from swarmtrack import compiled
from swarmtrack.compiled.kernels import swappable
from swarmtrack.run import Emulation
from swarmtrack.run.accelerator import compiled_kernels
from swarmtrack.run.emulation import compiled_emulation
from swarmtrack.run.outputs import write_run
from swarmtrack.run.summary import DAY_S, HOUR_S
from swarmtrack.run.world import cut
from swarmtrack.site import load_site
from swarmtrack_protocol.serial import frames

from .seeded import line

USUAL_DAYS = 7
RELAY_DIES_S = DAY_S
OUTAGE = {"at_s": 2 * DAY_S, "for_s": 3 * DAY_S}


class DutyWatch:
    """The most that any board has sent within an hour."""

    def __init__(self, medium):
        self.most_s = 0.0
        self._airtime_s = medium.profile.airtime_s
        self._sent, self._total_s = defaultdict(deque), defaultdict(float)
        medium.observers.append(self._note)

    def _note(self, time_s, sender, packet, *_):
        sent, length_s = self._sent[sender.id], self._airtime_s(len(packet))
        sent.append((time_s + length_s, length_s))
        self._total_s[sender.id] += length_s
        while sent[0][0] < time_s + length_s - HOUR_S:
            self._total_s[sender.id] -= sent.popleft()[1]
        self.most_s = max(self.most_s, self._total_s[sender.id])


class FrameCount:
    """The sink numbers each report and tick. This counts those that the gateway reads."""

    def __init__(self, emulation):
        self.read = self.reports = 0
        self._sink, self._feed = emulation.network.boards[0], emulation.gateway.feed
        emulation.gateway.feed = self._count

    @property
    def missing(self):
        return self._sink.node._sequence - self.read

    def _count(self, data):
        update = self._feed(data)
        types = [frame.type for frame in update.frames]
        self.reports += types.count(frames.REPORT)
        self.read += types.count(frames.REPORT) + types.count(frames.TICK)
        return update


def main(days=USUAL_DAYS, seed=0):
    site = load_site("herd", {"target.duration_s": days * DAY_S, "faults.serial_outages": [OUTAGE]})
    emulation = compiled_emulation(site, seed) if compiled.is_ready() else Emulation(site, seed)
    network = emulation.network
    duty = DutyWatch(network.medium)
    count = FrameCount(emulation)
    emulation.advance(0)
    compiled_kernels().swap_in(swappable())
    emulation.advance(RELAY_DIES_S)
    relay = max(network.nodes, key=lambda board: board.node.beacons.children)
    line("the dead relay", f"node {relay.id}, with {relay.node.beacons.children} children")
    network.cut_power(relay)
    is_stopped = threading.Event()
    signal.signal(signal.SIGINT, lambda *_: is_stopped.set())
    for day in range(2, days + 1):
        before_j = {board: board.usage().spent_j for board in network.boards}
        emulation.advance(day * DAY_S)
        node_j, tag_j = (
            max(board.usage().spent_j - before_j[board] for board in boards)
            for boards in (network.nodes, network.tags)
        )
        line(
            f"day {day}: {count.missing} frames wait",
            f"a node took {node_j:.0f} J, a tag {tag_j:.0f}",
        )
        if is_stopped.is_set():
            emulation.world = cut(emulation.world, emulation.now_s)
            break
    compiled_kernels().swap_out()
    run = emulation.finish()
    with tempfile.TemporaryDirectory() as folder:
        write_run(run, Path(folder) / "run")
        files_mb = sum(path.stat().st_size for path in Path(folder, "run").iterdir()) / 1e6

    summary = run.summary
    for role, life in summary["batteries"]["shortest_lives"].items():
        line(f"first {role} to die", f"{life['days']:.0f} days", f"median {life['median_days']:.0f}")
    line("RMSE", f"{summary['rmse_m']:.0f} m", f"the worst tag's coverage is {summary['coverage']:.1%}")
    line("reports that reached the sink", f"{summary['network']['delivery_ratio']:.2%}")
    line("of those, lost", f"{count.missing} of {count.reports}")
    line("the most that a board sent in an hour", f"{duty.most_s / HOUR_S:.2%}")
    peak_mib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    line(
        f"{day} days took",
        f"{time.process_time() / 60:.0f} min, {peak_mib:.0f} MiB",
        f"{files_mb:.0f} MB of files",
    )
    assert not count.missing and duty.most_s <= site.radio.duty_cycle * HOUR_S


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

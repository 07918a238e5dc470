"""What must hold all through any run, whatever its faults."""

import math
from array import array
from collections import Counter, deque
from functools import partial
from types import FunctionType, MethodType, ModuleType

import numpy as np

from swarmtrack.run import Emulation
from swarmtrack_emulator.board import VirtualBoard
from swarmtrack_firmware.settings import Settings
from swarmtrack_protocol.link import header

NONCE_BYTES = 13
MAX_TABLE_ENTRIES = 256  # in any one list or dictionary of a node
MAX_NODE_ENTRIES = 2500  # in all of them together
LOOP_PERIODS = 60  # that a routing loop may last
TWIN_PERIODS = 15  # that a second track may follow a target
_OPAQUE = (VirtualBoard, Settings, FunctionType, MethodType, ModuleType, type, str, type(None))


class BrokenInvariantError(AssertionError):
    pass


def contents(root):
    """Each value that an object holds, however deeply, with the name that it is held under."""
    seen, pending = set(), [("", root)]
    while pending:
        name, value = pending.pop()
        if isinstance(value, int | float | bytes):
            yield name, value
        elif id(value) not in seen and not isinstance(value, _OPAQUE):
            seen.add(id(value))
            yield name, value
            if isinstance(value, dict):
                pending += [(name, part) for entry in value.items() for part in entry]
            elif isinstance(value, list | tuple | set | deque):
                pending += [(name, part) for part in value]
            elif hasattr(value, "__dict__"):
                pending += [(f"{type(value).__name__}.{key}", part) for key, part in vars(value).items()]


def check_node(node):
    entries = 0
    for name, value in contents(node):
        if isinstance(value, list | dict | set):
            entries += len(value)
            if len(value) > MAX_TABLE_ENTRIES or entries > MAX_NODE_ENTRIES:
                raise BrokenInvariantError(f"node {node.id}: {name} has {len(value)} entries, of {entries}")
        elif isinstance(value, array) and value:
            value = max(value, key=abs)
        if isinstance(value, float) or (isinstance(value, int) and not -(1 << 30) <= value < 1 << 30):
            raise BrokenInvariantError(f"node {node.id}: {name} holds {value}")


def loops_of(parents):
    """The cycles of a map from each node to the next."""
    loops, done = set(), set()
    for node in parents:
        path = []
        while node in parents and node not in done:
            done.add(node)
            path.append(node)
            node = parents[node]
        if node in path:
            loops.add(frozenset(path[path.index(node) :]))
    return loops


def longest_twin(track, truth, period_s, near_m):
    """The most periods in a row that the same two tracks lay near one target, with no other near."""
    longest, runs = 0, Counter()
    periods, true_periods = (track[:, 0] / period_s).round(), (truth.time_s / period_s).round()
    for period in np.unique(periods):
        rows = track[slice(*periods.searchsorted([period, period + 1]))]
        places_m = truth.xy_m[slice(*true_periods.searchsorted([period, period + 1]))]
        twins = []
        for place_m in places_m if len(rows) > 1 else ():
            alone = (np.hypot(*(places_m - place_m).T) < 3 * near_m).sum() == 1
            near = rows[np.hypot(*(rows[:, 2:4] - place_m).T) < near_m, 1]
            twins += [tuple(near[:2])] * bool(alone and len(near) > 1)
        runs = Counter({pair: runs[pair] + 1 for pair in twins})
        longest = max([longest, *runs.values()])
    return longest


class Watch:
    """Runs an emulation, looking at intervals into every node that has sent something."""

    def __init__(self, site, seed):
        self.emulation = Emulation(site, seed)
        self._nonces = bytearray()  # of the packets that went on air
        self._unsent = {}  # the nonce of each sealed packet, by its first bytes and its tag
        self._next_hops = {}  # where each node last sent a report, since the last look
        self._loops = {}  # each with the time at which it was first seen
        self._senders = set()  # since the last look
        network = self.emulation.network
        network.medium.observers.append(self._sent)
        for board in network.boards:
            board.seal = partial(self._seal, board.cipher)

    def _seal(self, cipher, nonce, clear, payload, key=b""):
        """A beacon is sealed again as it leaves, and only that sealing is ever heard."""
        assert len(nonce) == NONCE_BYTES
        sealed = cipher.seal(nonce, clear, payload, key)
        self._unsent[clear[:4] + sealed[-header.TAG_BYTES :]] = nonce
        return sealed

    def _sent(self, time_s, sender, packet, reach_m, receivers):
        self._nonces += self._unsent.pop(packet[:4] + packet[-header.TAG_BYTES :])
        self._senders.add(sender.id)
        if header.route_check(packet):
            self._next_hops[sender.id] = header.addressee(packet)

    def advance(self, until_s, step_s):
        emulation = self.emulation
        while emulation.now_s < min(until_s, emulation.end_s):
            emulation.advance(min(emulation.now_s + step_s, until_s))
            for board in emulation.network.boards:
                if board.node and (board.id in self._senders or emulation.finished):
                    check_node(board.node)
            self._senders = set()
            self._check_routes()

    def _check_routes(self):
        """A loop lasts while reports go round it or parents form it. It counts once a report is caught."""
        now_s = self.emulation.now_s
        nodes = [board.node for board in self.emulation.network.boards[1:] if board.node]
        travelled = loops_of(self._next_hops)
        standing = loops_of(
            {node.id: node.routes.route.parent.id for node in nodes if node.routes.route.parent}
        )
        self._loops = {loop: self._loops.get(loop, now_s) for loop in travelled | standing}
        for loop in travelled:
            if now_s - (since_s := self._loops[loop]) > LOOP_PERIODS * self.emulation.site.period_s:
                raise BrokenInvariantError(
                    f"nodes {sorted(loop)} route in a loop from {since_s:g} s to {now_s:g} s"
                )
        self._next_hops = {}

    def held_values(self):
        """A measure of the memory of nodes, gateway and event queue; the run's own logs aside."""
        network = self.emulation.network
        holders = [self.emulation.gateway, *(board.node for board in network.boards)]
        return len(network.loop.heap) + sum(1 for holder in holders for _ in contents(holder))

    def finish(self, step_s):
        self.advance(math.inf, step_s)
        run = self.emulation.finish()
        nonces, counts = np.unique(np.frombuffer(self._nonces, f"V{NONCE_BYTES}"), return_counts=True)
        if counts.max(initial=0) > 1:
            raise BrokenInvariantError(f"nonce {nonces[counts.argmax()].tobytes().hex()} was used again")
        if not np.isfinite(run.track).all():
            raise BrokenInvariantError("the track holds a number that is not finite")
        if run.truth is not None:
            periods = longest_twin(run.track, run.truth, run.site.period_s, run.site.sensor.reach_m / 5)
            if periods > TWIN_PERIODS:
                raise BrokenInvariantError(f"one target had two tracks for {periods} periods")
        return run

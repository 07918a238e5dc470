"""Receptions a second beside wsnsimpy's `LayeredNode`, with carrier sense and collisions on both sides.

200 nodes on 100 m by 100 m, with a range of 15 m, each broadcast 32 bytes once a second at 250 kbit/s, and
only count what they hear.
"""

from collections import Counter

import numpy as np
from wsnsimpy import wsnsimpy

from swarmtrack_emulator.network import Network, Plan
from tests.benchmarks.harness import alternate, ratios, show, timed
from tests.emulator.probes import radio

NODES, RANGE_M, PACKET_BYTES, DURATION_S = 200, 15, 32, 20
PLACES_M = np.random.default_rng(1).uniform(0, 100, (NODES, 2))
PHASES_MS = np.random.default_rng(2).integers(1, 1000, NODES).tolist()


class Counting:
    def __init__(self, board):
        self.board = board
        self.heard = 0

    def start(self):
        self.board.set_timer(0, PHASES_MS[self.board.id])

    def on_timer(self, timer):
        self.board.send(bytes(PACKET_BYTES), RANGE_M)
        self.board.set_timer(0, 1000)

    def on_packet(self, packet):
        self.heard += 1


class PeerCounting(wsnsimpy.LayeredNode):
    tx_range = RANGE_M
    heard = 0

    def run(self):
        yield self.timeout(PHASES_MS[self.id] / 1000)
        while True:
            self.send(wsnsimpy.BROADCAST_ADDR, nbits=8 * PACKET_BYTES - 128)  # its layers add 128 bits
            yield self.timeout(1)

    def on_receive(self, sender, *args, **kwargs):
        self.heard += 1


def main():
    heard = Counter()

    def ours():
        network = Network(Plan(range(NODES), PLACES_M, radio(), RANGE_M), Counting, seed=0)
        network.loop.run_until(2)  # finds each node's neighbours, which the peer does untimed in `add_node`
        before = sum(board.node.heard for board in network.boards)
        seconds = timed(lambda: network.loop.run_until(2 + DURATION_S))()
        heard["ours"] = sum(board.node.heard for board in network.boards) - before
        return heard["ours"] / seconds

    def peer():
        simulator = wsnsimpy.Simulator(until=DURATION_S, timescale=0)
        for place_m in PLACES_M.tolist():
            simulator.add_node(PeerCounting, tuple(place_m))
        seconds = timed(simulator.run)()
        heard["peer"] = sum(node.heard for node in simulator.nodes)
        return heard["peer"] / seconds

    rates = alternate({"ours": ours, "peer": peer}, warm_up=False)
    show("swarmtrack, receptions", rates["ours"], "/s", f"{heard['ours']:,} in all")
    show("wsnsimpy, receptions", rates["peer"], "/s", f"{heard['peer']:,} in all")
    show("times as fast", ratios(rates["ours"], rates["peer"]), "×")


if __name__ == "__main__":
    main()

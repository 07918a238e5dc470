"""A network of nodes that only note what happens to them."""

import numpy as np

from swarmtrack.radios.profile import RADIOS
from swarmtrack.radios.table import Radio, RadioHardware
from swarmtrack_emulator.network import Network, Plan


class Probe:
    def __init__(self, board):
        self.board = board
        self.heard = []
        self.timers = []
        self.readings = []

    def start(self):
        pass

    def on_timer(self, timer):
        self.timers.append((timer, self.board.now_ms()))

    def on_packet(self, packet):
        self.heard.append(packet)

    def on_reading(self, tag, level, bearing):
        self.readings.append((self.board.loop.now_s, level))


def radio(name="first-order", light_sleep=False, **keys):
    return RADIOS[name](Radio(range_m=15, profile=name, battery_mode=light_sleep, **keys), RadioHardware())


def probes(places_m, seed=0, profile=None, range_m=15, **plan):
    """Booted, at time 0. Places may be plain x coordinates."""
    xy_m = np.array([place if np.ndim(place) else (place, 0) for place in places_m], float)
    network = Network(
        Plan(range(len(xy_m)), xy_m, profile or radio(), range_m, start_s=-1, **plan), Probe, seed
    )
    network.loop.run_until(0)
    return network


def heard(network):
    return [board.node.heard for board in network.boards]

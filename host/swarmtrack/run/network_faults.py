"""Scripts a scenario's crashes, outages and bad links into a network."""

import math

from swarmtrack_emulator.board import VirtualBoard
from swarmtrack_emulator.links import LinkFaults, Links, Partition
from swarmtrack_emulator.network import Network

from ..site import Layout, Site
from ..site.faults import Crash
from .node_names import node_index
from .stage import site_obstacles
from .streams import Stream

ROLES = ("leader", "member", "head", "gateway")


def role_of(board: VirtualBoard) -> str:
    return str(getattr(getattr(board.node, "scheme", None), "role", ""))


def find_board(network: Network, layout: Layout, name: int | str, where: str) -> VirtualBoard:
    """A node by what a user calls it, or else a tag board by its id. `where` gave the name."""
    tags = {str(board.id): board for board in network.tags}
    if layout.find(name) is None and str(name) in tags:
        return tags[str(name)]
    return network.boards[node_index(layout, name, where)]


class NetworkFaults:
    def __init__(self, site: Site, layout: Layout, seed: int, network: Network, duration_s: float) -> None:
        self.network = network
        self.crashed: list[tuple[float, int]] = []  # time and node id
        self._serial_outages = 0
        self._period_s = site.period_s
        faults, loop = site.faults, network.loop
        partitions = [Partition(spell.at_s, spell.until_s, spell.line_m) for spell in faults.partitions]
        links = LinkFaults(
            site.radio.loss,
            faults.burst_share,
            faults.burst_s,
            faults.one_way_share,
            faults.shadowing_db,
            partitions,
        )
        Links(network.medium, links, seed, site_obstacles(site, layout, seed) if site.has_positions else None)

        for crash in faults.crashes:
            if crash.node in ROLES and crash.node not in layout.names:
                loop.call_at(crash.at_s, self._crash_role, crash)
            elif crash.node == "all":
                loop.call_at(crash.at_s, self._crash, (network.boards, crash.for_s))
            else:
                board = find_board(network, layout, crash.node, "faults.crashes")
                loop.call_at(crash.at_s, self._crash, ([board], crash.for_s))
        nodes = network.nodes
        for part, (share, for_s) in enumerate(
            [(faults.crash_share, None), (faults.reboot_share, faults.reboot_s)]
        ):
            random = Stream.CRASHES.random(seed, part)
            for index in random.permutation(len(nodes))[: round(share * len(nodes))]:
                loop.call_at(random.random() * duration_s, self._crash, ([nodes[index]], for_s))
        for spell in faults.serial_outages:
            loop.call_at(spell.at_s, self._count_serial_outage, 1)
            if math.isfinite(spell.until_s):
                loop.call_at(spell.until_s, self._count_serial_outage, -1)

    def _crash(self, outage: tuple[list[VirtualBoard], float | None]) -> None:
        boards, for_s = outage
        loop = self.network.loop
        for board in boards:
            self.crashed.append((loop.now_s, board.id))
            self.network.cut_power(board)
            if for_s is not None:
                loop.call_at(loop.now_s + for_s, self.network.restore_power, board)

    def _crash_role(self, crash: Crash) -> None:
        holder = next((board for board in self.network.boards if role_of(board) == crash.node), None)
        if holder is None:
            self.network.loop.call_at(self.network.loop.now_s + self._period_s, self._crash_role, crash)
        else:
            self._crash(([holder], crash.for_s))

    def _count_serial_outage(self, change: int) -> None:
        self._serial_outages += change
        self.network.serial_connected = not self._serial_outages

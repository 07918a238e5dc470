"""The readings that nodes take by hearing tag boards call.

The world holds what each node would read of each tag at each period's start, noise and faults included, so
every scheme meets the same. A node gets such a reading only as the strength of a call that it hears.
"""

from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from swarmtrack_emulator.board import VirtualBoard
from swarmtrack_emulator.network import Network
from swarmtrack_emulator.sensing import Samples, merge
from swarmtrack_protocol.kinds import READINGS
from swarmtrack_protocol.link import header

from ..site import Layout, Site
from ..wire.format import SensorFormat, WireFormat
from .call_strengths import CallStrengths
from .rows import READING_WIDTH, as_readings, reading_rows
from .spool import Spool
from .targets import edges_s, in_parts, periods_within
from .world import World

OPEN_PERIODS = 3  # a call may wait in a busy node's buffer, but the link opens none that is this old
TIME_DECIMALS = 6


@dataclass
class Call:
    time_s: float  # at which it went on air
    tag: int
    strengths: dict[int, float]  # at each node that can sense it, by index
    heard_by: set[int] = field(default_factory=set)


class TagCalls:
    def __init__(self, site: Site, layout: Layout, units: WireFormat, network: Network, world: World) -> None:
        self._period_s = site.period_s
        self._tags = {board.id for board in network.tags}
        self._scales: list[SensorFormat] = [units.sensors[number] for number in layout.sensor.tolist()]
        hears_tags = np.array([bool(sensor.driver and sensor.driver.tags) for sensor in site.sensor_table])
        self._is_listener = hears_tags[layout.sensor]
        self._open: OrderedDict[bytes, Call] = OrderedDict()  # by packet, the oldest first
        self._heard = Spool(READING_WIDTH)  # of the calls before those
        self.follow(world)
        network.medium.observers.append(self._sent)
        for board in network.nodes:
            if self._is_listener[board.index]:
                board.read_signal = partial(self._signal, board.index)

    def follow(self, world: World) -> None:
        """Take the strengths from this world from now on."""
        self._world = world
        self._strengths = CallStrengths(world, self._period_s)

    def without_calls(self, readings: Samples) -> Samples:
        """Those of the world's readings that a sensor takes by itself."""
        by_call: NDArray[np.bool_] = self._is_listener[readings.node] & np.isin(readings.tag, [*self._tags])
        return readings.take((~by_call).nonzero()[0])

    def taken_rows(self) -> Spool:
        """Once the run is over: the calls that were heard, and what sensors read by themselves."""
        while self._open:
            self._close_oldest()
        return Spool.of(READING_WIDTH, map(reading_rows, self._taken()))

    def _taken(self) -> Iterator[Samples]:
        world, period_s = self._world, self._period_s
        # One period more, for readings late in the last.
        for periods in in_parts(periods_within(period_s, 0, world.duration_s + period_s), world.span_periods):
            span_s = edges_s(period_s, periods)
            sensed = self.without_calls(as_readings(world.reading_rows.between(*span_s)))
            yield merge([sensed, as_readings(self._heard.between(*span_s))])

    def _sent(self, time_s: float, sender: VirtualBoard, packet: bytes, *_: object) -> None:
        if sender.id not in self._tags or header.kind(packet) != READINGS:
            return
        while self._open and next(iter(self._open.values())).time_s < time_s - OPEN_PERIODS * self._period_s:
            self._close_oldest()
        self._open[packet] = Call(time_s, sender.id, self._strengths.of(sender.id, time_s))

    def _signal(self, node: int, packet: bytes) -> int:
        call = self._open.get(packet)
        if call is None or node not in call.strengths:
            return 0
        call.heard_by.add(node)
        return self._scales[node].level(call.strengths[node])

    def _close_oldest(self) -> None:
        _, call = self._open.popitem(last=False)
        # A recording spans the run, and the calls for its first and last period may fall just outside.
        time_s = min(max(round(call.time_s, TIME_DECIMALS), 0.0), self._world.duration_s)
        for node in sorted(call.heard_by):
            self._heard.append((time_s, node, call.tag, call.strengths[node], np.nan))

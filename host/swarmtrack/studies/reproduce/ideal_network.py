"""The network that the papers simulate: one exact clock, and messages that arrive at once and for certain.

A report reaches the sink in one hop. The schemes and their trackers are the product's own; only the link
layer, the clock and the collection tree are left out.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from swarmtrack_emulator.loop import Loop
from swarmtrack_firmware.intmath import Random
from swarmtrack_firmware.scheme import Scheme
from swarmtrack_firmware.settings import Settings, load
from swarmtrack_protocol.kinds import EVERYONE
from swarmtrack_protocol.periods import reading_period

from ...provision.node_settings import node_settings, setup_s
from ...run.accelerator import Accelerator
from ...run.targets import periods_within
from ...run.world import board_readings, make_world
from ...schemes import find_scheme
from ...site import Site, load_layout
from ...tracking.rows import Row
from ...wire.format import WireFormat

_FULL_BATTERY = 65535  # a run spends too little to change who is chosen
_TICKS_MASK = (1 << 30) - 1
_ENTROPY_STREAM = 1000  # apart from the world's streams


class IdealNetwork:
    """`prepare` is given each node once its scheme exists."""

    def __init__(self, site: Site, seed: int, prepare: Callable[["IdealNode"], None]) -> None:
        self.site = site
        self.layout = layout = load_layout(site, seed)
        self.units = WireFormat.of(site, layout)
        self.world = make_world(site, layout, seed)
        self.tracker = find_scheme(site).tracker(site, layout, self.units)
        self.loop = Loop(-setup_s(site, layout))
        sink, *others = map(Settings, node_settings(site, layout))
        self.clock = _Clock(self.loop, sink)
        self.places = np.array([(settings.x, settings.y) for settings in others])
        entropy = np.random.default_rng([seed, _ENTROPY_STREAM]).integers(_TICKS_MASK, size=len(others))
        self.nodes = [IdealNode(self, *both) for both in zip(others, entropy.tolist(), strict=True)]
        self.by_id = {node.id: node for node in self.nodes}
        self._prepare = prepare

    def run(self) -> list[list[Row]]:
        """The rows of each period from time 0 on."""
        for node in self.nodes:
            self._prepare(node)
            self.loop.call_at(self.loop.now_s, node.handle, node.scheme.on_joined)
        for time_s, index, *reading in board_readings(
            self.site, self.layout, self.units, self.world.readings
        ):
            node = self.nodes[index - 1]
            self.loop.call_at(time_s, node.handle, partial(node.scheme.on_reading, *reading))
        rows = []
        with Accelerator() as accelerator:
            accelerator.consider(0, booted=True)
            for step in periods_within(self.site.period_s, 0, self.world.duration_s):
                self.loop.run_until((step + 1) * self.site.period_s)
                rows.append(self.tracker.rows(self.clock.period_at_0 + step))
        return rows

    def hearers(self, sender: "IdealNode", reach: int) -> list["IdealNode"]:
        distances = np.hypot(*(self.places - (sender.settings.x, sender.settings.y)).T)
        near = np.flatnonzero(distances <= min(reach, sender.settings.range))
        return [self.nodes[index] for index in near if self.nodes[index] is not sender]


class _Clock:
    def __init__(self, loop: Loop, settings: Settings) -> None:
        self._loop = loop
        self._start_s = loop.now_s
        self._period_ms, self._guard_ms = settings.period_ms, settings.guard_ms
        self.period_at_0 = round(-1000 * loop.now_s / settings.period_ms)
        self.update()

    def update(self) -> None:
        self.now_ms = round(1000 * (self._loop.now_s - self._start_s))
        self.period, self.phase_ms = divmod(self.now_ms, self._period_ms)

    def until(self, period: int, phase_ms: int) -> int:
        return period * self._period_ms + phase_ms - self.now_ms

    def reading_period(self) -> int:
        return reading_period(self.period, self.phase_ms, self._guard_ms)


class IdealNode:
    """All that the papers' schemes ask of a node, and of its board, link, tree and routes."""

    def __init__(self, network: IdealNetwork, settings: Settings, entropy: int) -> None:
        self._network = network
        self._settings_of_timers: dict[int, object] = {}
        self.board = self.link = self.tree = self.routes = self
        self.settings = settings
        self.id = settings.node
        self.clock = network.clock
        self.random = Random(entropy)
        self.sensors = [load(entry["model"], "Model")(entry) for entry in settings.sensors]
        self.sensor = self.sensors[settings.sensor]
        self.scheme: Scheme = load(settings.scheme, "create")(self)

    def handle(self, event: Callable[[], None]) -> None:
        self.clock.update()
        event()

    def send(self, kind: int, payload: bytes, reach: int, to: int = EVERYONE) -> None:
        network = self._network
        for hearer in network.hearers(self, reach) if to == EVERYONE else [network.by_id[to]]:
            arrival = partial(hearer.scheme.on_message, kind, self.id, to, payload)
            network.loop.call_at(network.loop.now_s, hearer.handle, arrival)

    def report(self, kind: int, payload: bytes) -> None:
        self._network.tracker.on_report(kind, payload, self.clock.period)

    def set_timer(self, timer: int, delay_ms: int) -> None:
        setting = self._settings_of_timers[timer] = object()

        def expire() -> None:
            if self._settings_of_timers.get(timer) is setting:
                self.scheme.on_timer(timer)

        loop = self._network.loop
        loop.call_at(loop.now_s + max(0, delay_ms) / 1000, self.handle, expire)

    set_timeout = set_timer

    def cancel_timer(self, timer: int) -> None:
        self._settings_of_timers.pop(timer, None)

    def now_ms(self) -> int:
        return self.clock.now_ms & _TICKS_MASK

    def battery(self) -> int:
        return _FULL_BATTERY

    def neighbour(self, node: int) -> None:
        """There is no table, and an addressed message needs no reach."""

    def reach_code(self, reach: int) -> int:
        return 0

    def set_surcharge(self, cost: int) -> None:
        """There are no routes to steer."""

"""Wires a site's firmware, world, faults and gateway together, and runs them."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from typing import Any, Literal

from swarmtrack_emulator.board import Firmware, Usage, VirtualBoard
from swarmtrack_emulator.network import BOOT_SPREAD_S, Network, Plan
from swarmtrack_firmware.settings import Settings, load
from swarmtrack_protocol.serial import frames

from .. import compiled
from ..gateway.core import Gateway, Update
from ..gateway.line.stream import ASK_AGAIN_S
from ..provision.driver_settings import tag_settings
from ..provision.node_settings import node_settings, setup_s
from ..provision.roles import role_name
from ..radios.profile import radio_profile
from ..schemes import find_scheme
from ..site import Layout, Site, load_layout
from ..site.layout import batteries_j
from ..wire.format import WireFormat
from .accelerator import Accelerator
from .air import AirLog
from .board_timing import board_sleeping, board_timing
from .deliveries import Deliveries
from .network_faults import NetworkFaults
from .packet_strengths import PacketStrengths
from .result import Run, finish_run
from .room_log import RoomLog
from .rows import as_readings
from .spool import ByteSpool
from .stage import stage
from .tag_boards import TagMotion, carried_tags
from .tag_calls import TagCalls
from .track_log import TrackLog
from .world import World, board_readings, make_world

PROGRESS_STEPS = 200

Role = Callable[[VirtualBoard, Settings], Any]  # a class of the firmware's `roles`
# Given a board, its node's settings and the class that would run on it; called at each boot.
MakeNode = Callable[[VirtualBoard, dict[str, Any], Role], Firmware]


def plain_node(board: VirtualBoard, values: dict[str, Any], node_class: Role) -> Firmware:
    node: Firmware = node_class(board, Settings(values))
    return node


def _compiled_node(board: VirtualBoard, values: dict[str, Any], node_class: Role) -> Firmware:
    node: Firmware = node_class(board, compiled.twin(Settings)(values))
    return node


class Emulation:
    """A run that can be advanced bit by bit. Times are track times: the network forms before 0."""

    def __init__(
        self,
        site: Site,
        seed: int | None = None,
        *,
        layout: Layout | None = None,
        make_node: MakeNode = plain_node,
        pick: compiled.Pick = compiled.as_written,
    ) -> None:
        self.site = site
        self.seed = seed = site.seed if seed is None else seed
        self.layout = layout = layout or load_layout(site, seed)
        self.spec = find_scheme(site)
        self.units = WireFormat.of(site, layout)
        self.world = make_world(site, layout, seed)
        self.gateway = Gateway(site, layout, self.spec.tracker)
        self.settings = node_settings(site, layout)
        self._tag_settings = {values["node"]: values for values in tag_settings(site, layout)}
        self._make_node = make_node
        self._pick = pick

        self.start_s = -setup_s(site, layout)
        plan = pick(Plan)(
            ids=layout.ids.tolist(),
            xy_m=layout.xy_m,
            profile=radio_profile(site),
            range_m=site.radio.range_m,
            unit_m=self.units.unit_m,
            battery_j=batteries_j(site, layout),
            drift_ppm=site.faults.drift_ppm,
            start_s=self.start_s,
            patience_s=(self.settings[0]["guard_ms"] + self.settings[0]["slot_ms"]) / 1000,
            wrap_within_s=site.faults.tick_wrap_s,
            timing=board_timing(site, pick),
            sleeping=board_sleeping(site, layout, pick),
            tag_batteries_j={tag.id: tag.battery_j for tag in carried_tags(site, self.world)},
        )
        self.network = network = pick(Network)(plan, self._boot, seed)
        self.faults = NetworkFaults(site, layout, seed, network, self.world.duration_s)
        network.connect_host(self._exchange)
        self._tag_motion = TagMotion(network, self.world, site.period_s)
        self._tag_calls = TagCalls(site, layout, self.units, network, self.world)
        PacketStrengths(site, stage(site, layout), self.units, seed, network)
        self._push_readings()

        self.air = AirLog(self.spec)
        network.medium.observers.append(self.air.record)
        self.deliveries = Deliveries(network.loop, self.world.duration_s)
        self.serial = ByteSpool()
        self._asked_s = -math.inf
        self.track = TrackLog()
        self.smoothed = TrackLog()
        self.rooms = RoomLog(site, layout)
        self.joined = 0  # nodes, by time 0
        self.at_time_0: list[Usage] = []  # of each board
        network.loop.call_at(0.0, self._note_time_0)

    @property
    def now_s(self) -> float:
        return self.network.loop.now_s

    @property
    def end_s(self) -> float:
        """Midway between the tick that makes the last row final and the next."""
        last_period = math.floor(self.world.duration_s / self.site.period_s + 1e-6)
        return (last_period + self.gateway.latency_periods + 0.5) * self.site.period_s

    @property
    def finished(self) -> bool:
        return self.now_s >= self.end_s

    def advance(self, until_s: float) -> bytes:
        """Run to that time, or to the end if it comes first. Returns what the sink wrote meanwhile."""
        written = self.serial.size_bytes
        self.network.loop.run_until(min(until_s, self.end_s))
        return self.serial.read(written)

    def finish(self, progress: Callable[[float], None] | None = None) -> Run:
        """Run to the end. `progress` is told the share done."""
        from_s = self.now_s
        with Accelerator() as accelerator:
            for step in range(1, PROGRESS_STEPS):
                self.advance(from_s + (self.end_s - from_s) * step / PROGRESS_STEPS)
                accelerator.consider(self.now_s / self.end_s, self.now_s >= self.start_s + BOOT_SPREAD_S)
                if progress is not None:
                    progress(step / PROGRESS_STEPS)
        self.advance(self.end_s)
        self._keep(self.gateway.finish())
        self.world = self.world_as_read()
        return finish_run(self)

    def world_as_read(self) -> World:
        """Of tag boards its readings hold only the calls that were heard. The run cannot go on after this."""
        if not self.network.tags:
            return self.world
        return replace(self.world, reading_rows=self._tag_calls.taken_rows())

    def _change_world(self, world: World, first_row: int) -> None:
        """Go on in another world, whose readings before that row are past."""
        self.world = world
        self._tag_motion.follow(world)
        self._tag_calls.follow(world)
        self._push_readings(first_row)

    def _push_readings(self, first_row: int = 0) -> None:
        chunks = map(
            self._tag_calls.without_calls, map(as_readings, self.world.reading_rows.chunks(first_row))
        )
        self.network.push_readings(
            chain.from_iterable(board_readings(self.site, self.layout, self.units, chunk) for chunk in chunks)
        )

    def _boot(self, board: VirtualBoard) -> Firmware:
        if board.id in self._tag_settings:
            return self._make_node(board, self._tag_settings[board.id], self._role("Tag"))
        node = self._make_node(
            board, self.settings[board.index], self._role("Node" if board.index else "Sink")
        )
        self.deliveries.watch(node)
        return node

    def _role(self, kind: Literal["Node", "Sink", "Tag"]) -> Role:
        role: Role = load(*role_name(self.site, kind).split(":"))
        return self._pick(role)

    def _exchange(self, data: bytes) -> bytes:
        """All that the gateway learns of the run comes through here."""
        self.serial.write(data)
        gateway = self.gateway
        update = gateway.feed(data)
        self._keep(update)
        clock = gateway.clock_frame(self.now_s) if update.hello else b""
        # With no wall clock the gateway asks for a gap at every write, and each request brings more writes.
        request = b""
        if update.reply and self.now_s >= self._asked_s + ASK_AGAIN_S:
            request, self._asked_s = update.reply, self.now_s
        return bytes(request + gateway.stream.confirmation() + clock)

    def _keep(self, update: Update) -> None:
        self.track.record(update.track)
        self.smoothed.record(update.smoothed)
        self.rooms.record(update.track)
        for frame in update.frames:
            if frame.type == frames.REPORT:
                self.deliveries.arrived(frame.payload)

    def _note_time_0(self, _: None) -> None:
        clocks = [getattr(board.node, "clock", None) for board in self.network.nodes]
        self.joined = sum(bool(clock and clock.known) for clock in clocks)
        self.at_time_0 = [board.usage() for board in self.network.boards]


def emulate(
    site: Site,
    seed: int | None = None,
    *,
    layout: Layout | None = None,
    make_node: MakeNode = plain_node,
    progress: Callable[[float], None] | None = None,
) -> Run:
    """Run a site from end to end. The seed defaults to the site's."""
    if make_node is plain_node and may_run_compiled(site) and compiled.is_ready():
        return compiled_emulation(site, seed, layout).finish(progress)
    return Emulation(site, seed, layout=layout, make_node=make_node).finish(progress)


def compiled_emulation(site: Site, seed: int | None, layout: Layout | None = None) -> Emulation:
    return Emulation(site, seed, layout=layout, make_node=_compiled_node, pick=compiled.twin)


def may_run_compiled(site: Site) -> bool:
    """A plug-in builds on the firmware's own classes."""
    return compiled.is_wanted() and find_scheme(site).firmware.startswith("swarmtrack_firmware.")

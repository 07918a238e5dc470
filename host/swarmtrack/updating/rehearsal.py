"""An emulated run in which the site is updated: the real parcel, rollout and agent, on emulated flash."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, repeat
from typing import Any

import numpy as np

from swarmtrack_emulator.network import BoardReading
from swarmtrack_protocol.update import packets
from swarmtrack_protocol.update.parcel import KEYS

from ..boards.compiler import INTERPRETERS
from ..boards.node_files import node_configs, node_files
from ..errors import InputError
from ..gateway.core import Gateway, Update
from ..gateway.rollout import ADVERT_S, Rollout
from ..gateway.updates import exchange
from ..provision.driver_settings import tag_settings
from ..provision.identity_keys import private_tags
from ..provision.node_settings import node_settings
from ..provision.owner import Owner
from ..provision.site_keys import SiteKeys
from ..run.emulation import MakeNode, plain_node
from ..run.result import Run
from ..run.rows import as_readings
from ..run.world import World, board_readings, make_world, simulate
from ..site import Layout, Site, load_layout
from ..wire.format import WireFormat
from .flashed import FlashedEmulation
from .ledger import Files, Ledger
from .lost_boards import check_sink, find_lost, without_boards
from .planning import BOOT_S, plan_update

OWNER = Owner(b"for a rehearsal")  # a site's own secret never enters the emulator
CHANGED_KEY = b"after a change.."
LINE_BYTES_S = 11_520
PATIENT_ESTIMATES = 3  # the run goes on past its end for up to so many times the estimate, and two trials


class Rehearsal(FlashedEmulation):
    def __init__(
        self,
        site: Site,
        new_site: Site,
        at_s: float,
        seed: int | None = None,
        *,
        whole: bool = False,
        lost: Sequence[str] = (),
        change_key: bool = False,
        make_node: MakeNode = plain_node,
    ) -> None:
        """Boards that are `lost` stay on the air, and hear what they can."""
        super().__init__(site, seed, make_node=make_node)
        self.at_s = at_s
        self.new_site, self.new_layout = new_site, load_layout(new_site, self.seed)
        _check_same_boards(site, self.layout, new_site, self.new_layout)
        self.ledger = Ledger()
        self.keys = SiteKeys(self.network.cipher.key, OWNER)
        self._flash_boards()
        self.keys = without_boards(self.keys, self.ledger, find_lost(site, self.layout, self.ledger, lost))
        check_sink(self.ledger)
        if change_key or self.keys.is_exposed:
            self.keys = self.keys.with_key(CHANGED_KEY)
        self.wanted = self._files(new_site, self.new_layout)
        self.plan = plan_update(new_site, self.new_layout, self.wanted, self.ledger, self.keys.owner, whole)
        self.rollout: Rollout | None = None
        self.done_s: float | None = None  # when the gateway knew that every board had it
        self._sites = {self.units.fingerprint: (site, self.layout)}
        self._sites[WireFormat.of(new_site, self.new_layout).fingerprint] = (new_site, self.new_layout)
        self._over_s: float | None = None
        self._spent_before_j: list[float] = []
        self._share_when_over: float | None = None
        self._tag_motion.until_s = self.world.duration_s  # the update may outlast the targets
        self.network.loop.call_at(at_s, self._begin)
        self.network.push_readings(self._readings())

    @property
    def end_s(self) -> float:
        """Later than the site's own end, if the update needs it."""
        if self.plan is None:
            return super().end_s
        delivery = self.plan.delivery
        last_s = (
            self.at_s + PATIENT_ESTIMATES * self.plan.expected_s + 2 * delivery.trial_s + delivery.patience_s
        )
        return max(super().end_s, last_s if self._over_s is None else self._over_s)

    def advance(self, until_s: float) -> bytes:
        """In steps, since the end may move."""
        written = self.serial.size_bytes
        while self.now_s < min(until_s, self.end_s):
            self.network.loop.run_until(
                min(until_s, self.end_s, self.now_s + max(ADVERT_S, self.site.period_s))
            )
        return self.serial.read(written)

    def finish(self, progress: Callable[[float], None] | None = None) -> Run:
        run = super().finish(progress)
        run.summary["update"] = self._figures(run)
        return run

    def _files(self, site: Site, layout: Layout) -> dict[int, Files]:
        """As they would be flashed, but with the settings of the emulated radio."""
        kind = site.hardware.board
        configs = node_configs(site, layout, kind, needs_drivers=False)
        stand_ins = dict.fromkeys(private_tags(site), self.network.cipher.key)  # a run holds no real key
        return {
            values["node"]: node_files(
                configs[values["node"]] | {"settings": values},
                self.keys.key,
                INTERPRETERS[kind],
                stand_ins,
                self.keys.owner.losses,
            )
            for values in node_settings(site, layout) + tag_settings(site, layout)
            if values["node"] in self.boards and values["node"] not in self.ledger.shut_out
        }

    def _flash_boards(self) -> None:
        kind, keys = self.site.hardware.board, OWNER.key_files([*self.boards], 0)
        for number, files in self._files(self.site, self.layout).items():
            self.flash(self.boards[number], files | {KEYS: keys[number]})
            self.ledger.note_flashed(number, kind, INTERPRETERS[kind], files)

    def _readings(self) -> Iterator[BoardReading]:
        """The same targets, read at the times and in the units of whichever version a node runs."""
        site, layout, world = self.new_site, self.new_layout, self.world
        if world.movers:
            new_world = simulate(site, layout, self.seed, world.movers, world.duration_s)
        else:
            new_world = make_world(site, layout, self.seed)
        old = zip(self._read(self.site, self.layout, world), repeat(False))
        for reading, is_new in heapq.merge(old, zip(self._read(site, layout, new_world), repeat(True))):
            node = self.network.boards[reading[1]].id
            if is_new == (self.versions[node].number > 0):
                yield reading

    def _read(self, site: Site, layout: Layout, world: World) -> Iterator[BoardReading]:
        chunks = map(self._tag_calls.without_calls, map(as_readings, world.reading_rows.chunks()))
        return chain.from_iterable(
            map(partial(board_readings, site, layout, WireFormat.of(site, layout)), chunks)
        )

    def _begin(self, _: None) -> None:
        if self.plan:
            self.rollout = Rollout(self.plan.delivery)
            self._spent_before_j = self._spent_j()
            self._poll(None)

    def _spent_j(self) -> list[float]:
        return [board.usage().spent_j for board in self.network.boards]

    def _battery_share(self) -> float:
        """The most that any battery has lost since the update began, to tracking too."""
        spent = zip(self.network.boards, self._spent_j(), self._spent_before_j, strict=False)
        return max(((now_j - before_j) / board.battery_j for board, now_j, before_j in spent), default=0.0)

    def _poll(self, _: None) -> None:
        self._keep(Update())
        if self.rollout and self._over_s is None:
            self.network.loop.call_at(self.now_s + ADVERT_S, self._poll)

    def _keep(self, update: Update) -> None:
        super()._keep(update)
        rollout, gateway = self.rollout, self.gateway
        if rollout is None or not self.network.serial_connected:
            return
        gateway.stream.awaited_sites = self._sites.keys() - {gateway.formats.own.fingerprint}
        if reply := exchange(rollout, update, gateway.stream, self.now_s, ()):
            self.network.loop.call_at(
                self.now_s + len(reply) / LINE_BYTES_S, self.network.write_to_sink, reply
            )
        if update.awaited_site is not None:
            self._follow(*self._sites[update.awaited_site])
        elif rollout.progress.step >= packets.KEEP and gateway.site is not self.new_site:
            self._follow(self.new_site, self.new_layout)
        if rollout.is_over and self._over_s is None:
            self._share_when_over = self._battery_share()
            self.done_s = self.now_s if rollout.progress.step == packets.DONE else None
            self._over_s = self.now_s + (0 if self.done_s else rollout.delivery.countdown_s + 2 * BOOT_S)

    def _follow(self, site: Site, layout: Layout) -> None:
        """As a gateway that starts again on its folder."""
        old, new = self.gateway, Gateway(site, layout)
        new.ids.recall({}, old.ids.next_id)
        if old.formats.own == new.formats.own:
            new.stream, new.stream.formats = old.stream, new.formats
        self.gateway = new

    def _figures(self, run: Run) -> dict[str, Any]:
        plan = self.plan
        boards = [self.boards[board] for board in plan.changes] if plan else []
        times_s = np.unique([*run.track_log.rows.rows()[:, 0], run.duration_s])
        during_s = times_s[times_s.searchsorted(self.at_s, "right") - 1 :] if len(times_s) else times_s
        return {
            "nodes": len(boards),
            "done": sum(self.kept_version(board) > 0 for board in boards),
            "seconds": 0.0 if plan is None else self.done_s and self.done_s - self.at_s,
            "expected_s": plan.expected_s if plan else 0.0,
            "bytes": len(plan.delivery.parcel) if plan else 0,
            "battery_share": self._share_when_over or self._battery_share(),
            "state": str(self.rollout.progress.state) if self.rollout else None,
            "longest_pause_s": float(np.diff(during_s).max()) if len(during_s) > 1 else None,
        }


def _check_same_boards(site: Site, layout: Layout, new_site: Site, new_layout: Layout) -> None:
    old, new = (
        {*places.ids.tolist(), *(tag.id for tag in each.tag_boards)}
        for each, places in ((site, layout), (new_site, new_layout))
    )
    if layout.ids.tolist() != new_layout.ids.tolist() or old - new:
        odd = sorted(old ^ new)
        raise InputError(
            f"--update: a rehearsal needs the same boards in both sites, but {odd[0]} is in only one"
        )
    if site.radio.profile != new_site.radio.profile or site.hardware.board != new_site.hardware.board:
        raise InputError("--update: both sites need the same radio.profile and hardware.board")

"""A gateway's part in updates: it takes an order from its folder, rolls it out, and follows the boards.

To follow is to read the network by another site than the gateway was given: the order's, from when the sink
runs it, or an earlier one until then. That lasts until the given site is edited.
"""

import hashlib
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from swarmtrack_protocol.kinds import SINK
from swarmtrack_protocol.serial import frames
from swarmtrack_protocol.update import packets

from ..site import Layout, Site
from .core import Update
from .line.stream import ASK_AGAIN_S, Notice, Stream
from .rollout import Delivery, Progress, Rollout, State
from .saved_site import SavedSite
from .storage.database import Database

ORDER_FILE = "update.order"
LOOK_S = 0.5
EARLIER_SITES = 3


class Order(BaseModel):
    delivery: Delivery
    site: SavedSite
    overrides: list[str]  # those of `set` that the site includes
    target: str  # a digest of what all boards are to hold
    expected_s: float

    @classmethod
    def waiting_in(cls, folder: Path) -> Self | None:
        try:
            return cls.model_validate_json((folder / ORDER_FILE).read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def leave_in(self, folder: Path, mode: int) -> None:
        partial = folder / f"{ORDER_FILE}.{self.delivery.number}"
        partial.touch(mode)
        partial.write_text(self.model_dump_json(), encoding="utf-8")
        partial.replace(folder / ORDER_FILE)


class Sites(BaseModel):
    """As kept under `sites` in the database."""

    given: str = ""  # a digest of the site in whose place `followed` is used
    followed: SavedSite | None = None
    earlier: list[SavedSite] = []  # by which the sink has been read, the latest last
    adopted: int = 0  # the last update whose site was followed for good


def stored_progress(database: Database) -> Progress | None:
    stored = database.meta("update")
    return stored and Progress.model_validate(stored)


class Updates:
    def __init__(self, store: Database, folder: Path, site: Site, layout: Layout) -> None:
        """`site` and `layout` become those to read the network by."""
        self._store = store
        self._folder = folder
        self._given = self._own = SavedSite.of(site, layout)
        self._sites = sites = Sites.model_validate_json(store.meta("sites", "{}"))
        given = hashlib.sha256(self._given.model_dump_json().encode()).hexdigest()
        if sites.given != given:
            sites.given, sites.followed = given, None
        self._files = None
        if sites.followed:
            self._files = tempfile.TemporaryDirectory()
            self._own = sites.followed
            site, layout = self._own.load(Path(self._files.name))
        self.site, self.layout = site, layout
        self.is_following = sites.followed is not None
        self.must_restart = False  # to read by another site
        self.new_overrides: list[str] | None = None  # once they are in force
        self.order: Order | None = None
        self.rollout: Rollout | None = None
        self._order_stamp: object = None
        self._looked_s: float | None = None
        self._greeted_s = 0.0
        self._has_read = False

    def close(self) -> None:
        if self._files:
            self._files.cleanup()

    def progress(self) -> Progress | None:
        """A copy, for another thread."""
        progress = self.rollout.progress if self.rollout else None
        return progress and progress.model_copy(update={"standings": dict(progress.standings)})

    def save(self) -> None:
        if self.rollout:
            self._store.put_meta("update", self.rollout.progress.model_dump(mode="json"))

    def exchange(self, update: Update, stream: Stream, now_s: float, silent: Collection[int]) -> None:
        """Adds its notices and its reply to what the sink has written."""
        if update.frames and not self._has_read and stream.site == self._own.fingerprint:
            self._has_read = True
            others = [site for site in self._sites.earlier if site.fingerprint != stream.site]
            self._sites.earlier = [*others, self._own][-EARLIER_SITES:]
            self._save_sites()
        if stream.heard_version is None and abs(now_s - self._greeted_s) > ASK_AGAIN_S:
            self._greeted_s = now_s
            update.reply += stream.greeting()
        if not (self.rollout and self.order) or self.must_restart:
            return
        update.reply += exchange(self.rollout, update, stream, now_s, silent)
        progress = self.rollout.progress
        if update.awaited_site is not None:
            self._follow(self._awaited()[update.awaited_site], update)
        elif progress.state == State.KEPT and self._sites.adopted != progress.number:
            self._sites.adopted, self.new_overrides = progress.number, self.order.overrides
            self._follow(self.order.site, update)
        elif progress.state == State.UNDONE and self._sites.adopted:
            self._sites.adopted, self.new_overrides = 0, []
            self._follow(self._given, update)
        stream.awaited_sites = self._awaited().keys()

    def look_for_order(self, stream: Stream, now_s: float) -> None:
        if self._looked_s is not None and abs(now_s - self._looked_s) < LOOK_S:
            return
        self._looked_s, path = now_s, self._folder / ORDER_FILE
        try:
            stamp: object = (path.stat().st_ino, path.stat().st_mtime_ns)
        except FileNotFoundError:
            stamp = None
        if stamp != self._order_stamp:
            self.save()
            self._order_stamp, self.order, self.rollout = stamp, Order.waiting_in(self._folder), None
            if self.order:
                progress = stored_progress(self._store)
                is_begun = progress and progress.number == self.order.delivery.number
                self.rollout = Rollout(self.order.delivery, progress if is_begun else None)
        stream.awaited_sites = self._awaited().keys()

    def _awaited(self) -> dict[int, SavedSite]:
        """By fingerprint, the other sites that the sink may be running, until it has kept the update."""
        if not (self.rollout and self.order) or SINK not in self.order.delivery.boards:
            return {}
        if SINK in self.rollout.progress.boards_at(packets.KEPT):
            return {}
        sites = [*self._sites.earlier, self._given, self.order.site]
        return {site.fingerprint: site for site in sites if site.fingerprint != self._own.fingerprint}

    def _follow(self, site: SavedSite, update: Update) -> None:
        self._sites.followed = None if site == self._given else site
        self._save_sites()
        if site != self._own:
            self.must_restart = True
            update.notices.append(Notice("update", "the gateway changes to the site that the boards run"))

    def _save_sites(self) -> None:
        self._store.put_meta("sites", self._sites.model_dump_json())


def exchange(
    rollout: Rollout, update: Update, stream: Stream, now_s: float, silent: Collection[int]
) -> bytes:
    """Hand a rollout what the sink has written, and frame its answers."""
    answers = [answer for packet in update.packets for answer in rollout.on_packet(packet)]
    for report in update.standings:
        rollout.on_standing(report)
    for health in update.health:
        rollout.on_version(health.node, health.settings, now_s)
    if update.frames and (last := update.frames[-1]).type == frames.TICK:
        rollout.on_version(SINK, last.kind, now_s)
    answers += rollout.poll(now_s, silent)
    update.notices += rollout.notices
    rollout.notices.clear()
    return b"".join(stream.update_frame(answer) for answer in answers)

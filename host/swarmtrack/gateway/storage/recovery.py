"""Bringing the gateway back to where it was.

What must last is stored as plain data at each commit. Trackers remember little, so the last stored frames
bring a new one up to date, and its tracks take the ids of the stored rows that they repeat.
"""

import hashlib
import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from ...site import Layout, Site
from ..core import Final, Gateway, Update
from ..line.boots import Boots
from ..line.dating import Movable
from ..line.formats import WrongSinkError
from ..line.items import Frame
from ..line.stream import Counts
from ..presence.state import State
from ..watch import Memory, Watch
from .store import Store

REPLAYED_PERIODS = 1000  # beyond latency and lag; central is slow to forget what it has learnt of the sensors
MAX_REPLAYED_FRAMES = 50_000  # so that a busy site starts within seconds
SAME_TARGET_SIGMAS = 3  # a replayed row is the stored one exactly, unless the site was edited


def save(store: Store, gateway: Gateway, watch: Watch) -> None:
    unsettled = gateway.dating.unsettled()
    progress = {
        "time_s": gateway.known_time_s,
        "utc_s": gateway.period_utc_s,
        "counts": vars(gateway.stream.counts),
    }
    state = {
        "next_id": gateway.ids.next_id,
        "watch": watch.memory.plain(),
        "unsettled": unsettled and _finite(unsettled),
        "descriptions": [wire.description.hex() for wire in gateway.formats.learnt],
    }
    store.put_meta("progress", progress)
    store.put_meta("state", state)
    if (learnt := gateway.learnt) and learnt != store.meta("learnt", None):
        store.put_meta("learnt", learnt)
    store.add_runs(gateway.stream.boots.unsaved)
    gateway.stream.boots.unsaved.clear()


def recover(store: Store, site: Site, layout: Layout) -> tuple[Gateway, Watch]:
    """The gateway and its watch as at the last commit."""
    gateway = Gateway(site, layout, learnt=store.meta("learnt", None))
    progress, state = store.meta("progress", {}), store.meta("state", {})
    watch = Watch(site, layout, Memory.of(state.get("watch", {})), store.latest_health())
    for description in state.get("descriptions", ()):
        with suppress(WrongSinkError):
            gateway.formats.learn(bytes.fromhex(description))
    boots = Boots(store.runs(), store.last_frame_id)
    stored_ids: dict[int, int] = {}
    if progress.get("time_s") is not None:
        replayed = gateway.replay(_last_frames(store, gateway), progress["time_s"])
        stored_ids = _stored_ids(store, gateway, replayed)
        if store.meta("site") != _digest(site):
            # Some trackers use one number for everyone. After an edit it names only whoever is still there.
            heard = {number for number, target in watch.targets.items() if target.state == State.HEARD}
            stored_ids = {own: target for own, target in stored_ids.items() if target in heard}
            watch.memory.edited_s = gateway.time_s
        unsettled = state.get("unsettled")
        movable = None if unsettled is None else Movable(**unsettled)
        gateway.resume(boots.last.life if boots.last else None, progress["utc_s"], movable)
    gateway.ids.recall(stored_ids, state.get("next_id", 1))
    gateway.stream.resume(boots, Counts(**progress.get("counts", {})), store.frame_item)
    store.put_meta("site", _digest(site))
    return gateway, watch


def _last_frames(store: Store, gateway: Gateway) -> list[Frame]:
    """The end of the last stretch, as far as this site file can read it."""
    known, frames = gateway.formats.known, list[Frame]()
    periods = REPLAYED_PERIODS + gateway.latency_periods + gateway.lag_periods
    for frame in store.last_stretch_backwards(MAX_REPLAYED_FRAMES):
        wire = known.get((frame.version, frame.site))
        if wire is None or (
            frames
            and (
                wire is not known[frames[0].version, frames[0].site]
                or frame.period < frames[0].period - periods
                or gateway.is_jump(frame.period, frames[-1].period)
            )
        ):
            break
        frames.append(frame)
    return frames[::-1]


def _stored_ids(store: Store, gateway: Gateway, replayed: Update) -> dict[int, int]:
    """For the anonymous ids of a replay, those of the stored rows in the same places. The newest count."""
    stored: dict[float, list[Any]] = defaultdict(list)
    if replayed.track:
        for row in store.rows(times_s=(replayed.track[0].time_s, None)):
            stored[row[0]].append(row)
    ids: dict[int, int] = {}
    for final in reversed(replayed.track):
        for _, own, target in sorted(_pairs(gateway, final, stored[final.time_s], ids)):
            if own not in ids and target not in ids.values():
                ids[own] = target
    return ids


def _pairs(
    gateway: Gateway, final: Final, stored: list[Any], known: dict[int, int]
) -> list[tuple[float, int, int]]:
    """The distance, the replayed id and the stored id of rows that may be of one anonymous target."""
    tags = {row.target for row in final.rows if gateway.ids.is_tagged(row)}
    return [
        (apart_m, row.target, target)
        for row in final.rows
        if row.target not in tags and row.target not in known
        for _, target, x, y, _, _, sxx, _, syy, _ in stored
        if target not in tags
        and (apart_m := math.hypot(row.x - x, row.y - y))
        <= SAME_TARGET_SIGMAS * math.sqrt(abs(row.sxx + row.syy + sxx + syy))
    ]


def _finite(movable: Movable) -> dict[str, float]:
    """JSON has no infinity, which is each field's default."""
    return {name: value for name, value in asdict(movable).items() if math.isfinite(value)}


def _digest(site: Site) -> str:
    return hashlib.sha256(site.model_dump_json().encode()).hexdigest()

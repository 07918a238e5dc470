"""An editor's one calibration walk. It is kept here, so that a phone may sleep or load the page again."""

from typing import Any

import numpy as np

from ..errors import InputError
from ..site import Layout, Site
from .beside import Beside
from .files import Contents, SiteFiles
from .taps import MAX_TAPS, Stay, Tap, cut_short, stay_for
from .trial import LEAST_STAYS, Trial, calibrated_contents, try_walk, why_no_walk


class Walk:
    def __init__(self, beside: Beside) -> None:
        self._beside = beside
        self._tag = 0
        self._stays: list[Stay] = []
        self._trial: Trial | None = None

    def state(self) -> dict[str, Any]:
        site, trial, stays = self._beside.site, self._trial, self._stays
        names = dict(enumerate(room.name for room in site.rooms))
        return {
            "why_not": why_no_walk(site),
            "now_s": self._beside.now_s,
            "tag": self._tag,
            "least_stays": LEAST_STAYS,
            "stays": [stay._asdict() | {"room": names.get(stay.room)} for stay in stays],
            "result": trial and {"before": trial.before._asdict(), "after": trial.after._asdict()},
        }

    def tap(self, tap: Tap) -> None:
        beside, now_s = self._beside, self._now_s()
        if self._stays and tap.tag != self._tag:
            raise InputError("this walk is with another tag; forget it first")
        if len(self._stays) >= MAX_TAPS:
            raise InputError(f"a walk has at most {MAX_TAPS} taps")
        stay = stay_for(beside.site, beside.layout, tap)
        from_s = beside.steer(tap.tag, stay.room, stay.floor, stay.at_m) if beside.steer else now_s
        self._stays = [*cut_short(self._stays, now_s), stay._replace(from_s=from_s, to_s=from_s + stay.to_s)]
        self._tag, self._trial = tap.tag, None

    def take_back(self) -> None:
        self._stays, self._trial = self._stays[:-1], None

    def forget(self) -> None:
        self._stays, self._trial = [], None

    def fit(self) -> None:
        beside, stays = self._beside, cut_short(self._stays, self._now_s())
        if len(stays) < LEAST_STAYS:
            raise InputError(f"tap at least {LEAST_STAYS} places or rooms, and stay at each")
        readings, learnt = beside.heard(stays, self._tag)
        self._trial = try_walk(beside.site, beside.layout, readings, stays, self._tag, learnt)

    def contents(self, files: SiteFiles) -> Contents:
        """Of the files with its result."""
        if self._trial is None:
            raise InputError("see the walk's result first")
        if files.layout is None or not _same_places(files.site, files.layout, self._beside):
            raise InputError("the saved rooms and nodes are not those that heard this walk")
        return calibrated_contents(files, self._trial.calibration)

    def _now_s(self) -> float:
        if why_not := why_no_walk(self._beside.site):
            raise InputError(why_not)
        if (now_s := self._beside.now_s) is None:
            raise InputError("the sink has not been heard yet")
        return now_s


def _same_places(site: Site, layout: Layout, beside: Beside) -> bool:
    own = beside.layout
    return (site.rooms, layout.labels) == (beside.site.rooms, own.labels) and all(
        np.allclose(getattr(layout, name), getattr(own, name)) for name in ("xy_m", "floor", "room", "sensor")
    )

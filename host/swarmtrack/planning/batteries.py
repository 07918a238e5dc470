"""What `check` says of batteries: how long each lasts, and at which period all would last a wanted time."""

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..radios.profile import radio_profile
from ..site import Layout, Site
from ..site.model import MAX_PERIOD_S
from .duties import Floats
from .lives import Forecast
from .pace import Pace, fits_the_nodes
from .wording import about, board_name, counted

ROUND_PERIODS_S = (0.1, 0.2, 0.5, 1, 2, 3, 5, 10, 15, 20, 30, 45, 60, 90, 120, 180, 240, 300, 450, 600, 900)
ADVISED_PERIODS_S = (*ROUND_PERIODS_S, 1200, 1800, MAX_PERIOD_S)
MAX_LISTED = 60  # of the nodes, and of the tags
NEEDS_A_RADIO = 'lives in days need a real radio: set radio.profile to "espnow" or "lora"'


class Group(NamedTuple):
    """The nodes or the tags that have a battery, the shortest life first."""

    noun: str
    labels: list[str]
    days: Floats
    first: str  # as a sentence names it

    def listing(self) -> str:
        alike = groupby(zip(self.labels[:MAX_LISTED], map(about, self.days), strict=False), itemgetter(1))
        more = f"; {len(self.days) - MAX_LISTED:,} more last longer" * (len(self.days) > MAX_LISTED)
        return (
            "; ".join(f"{days} days: {', '.join(label for label, _ in lives)}" for days, lives in alike)
            + more
        )


class Batteries:
    def __init__(self, site: Site, layout: Layout, pace: Pace, wanted_days: float | None) -> None:
        self.site, self.layout, self.pace, self.wanted_days = site, layout, pace, wanted_days
        self._forecast = Forecast(site, layout)
        self.lives = self._forecast.lives(site.period_s)

    @cached_property
    def groups(self) -> list[Group]:
        nodes, tags = self.lives
        labels = [tag.name or str(tag.id) for tag in self.site.tag_boards]
        found = []
        if len(order := np.argsort(nodes, kind="stable")[: np.isfinite(nodes).sum()]):
            first = board_name(self.layout, int(order[0]))
            found.append(Group("node", [self.layout.labels[node] for node in order], nodes[order], first))
        if len(order := np.argsort(tags, kind="stable")):
            found.append(Group("tag", [labels[tag] for tag in order], tags[order], f"tag {labels[order[0]]}"))
        return found

    def headline(self) -> str:
        first = min(self.groups, key=lambda group: group.days[0])
        alike = sum(about(days) == about(first.days[0]) for days in first.days[1:])
        others = f", with {counted(alike, 'more ' + first.noun)} close behind" * (alike > 0)
        return f"{first.first} runs out first, after about {about(first.days[0])} days{others}"

    def facts(self) -> dict[str, str]:
        if not self.groups:
            return {"Batteries": "none; every node is on mains"}
        facts = {"Batteries": self.headline()}
        if on_mains := int(np.isinf(self.lives.nodes[1:]).sum()):
            facts["Batteries"] += f"; {counted(on_mains, 'node')} on mains"
        if not self.site.radio.battery_mode:
            asleep = self._asleep.lives(self.site.period_s)
            facts["Batteries"] += f"; {about(asleep.shortest)} days with radio.battery_mode = true"
        facts |= {f"{group.noun.capitalize()}s": group.listing() for group in self.groups}
        if self.wanted_days:
            facts["Wanted"] = f"{self.wanted_days:,g} days: {self.advice(self.wanted_days)}"
        return facts

    def advice(self, wanted_days: float) -> str:
        if self.lives.shortest >= wanted_days:
            return f"the batteries last that long at the present period of {self.site.period_s:g} s"
        mode = "" if self.site.radio.battery_mode else "radio.battery_mode = true and "
        most_days, best = self.lives.shortest, "the present settings"
        for period_s, days in self._longer_lives():
            most_days, best = days, f"{mode}period_s = {period_s:g}"
            if days >= wanted_days:
                return f"set {best}, which gives about {about(days)}"
        return (
            f"no period lasts that long. The most is about {about(most_days)}, with {best}, "
            f"where the first to run out would need {about(wanted_days / most_days)} times its battery"
        )

    def _longer_lives(self) -> Iterator[tuple[float, float]]:
        """In battery mode: each period from the site's own up that works and beats those before; its days."""
        most_days = self.lives.shortest
        least_s = max(self.site.period_s, self.pace.least_period_s or 0)
        for period_s in sorted({self.site.period_s, *ADVISED_PERIODS_S}):
            if period_s >= least_s and (days := self._asleep.lives(period_s).shortest) > most_days:
                if not fits_the_nodes(
                    self._asleep.site.model_copy(update={"period_s": period_s}), self.layout
                ):
                    return
                most_days = days
                yield period_s, days

    @cached_property
    def _asleep(self) -> Forecast:
        if self.site.radio.battery_mode:
            return self._forecast
        radio = self.site.radio.model_copy(update={"battery_mode": True})
        return Forecast(self.site.model_copy(update={"radio": radio}), self.layout)


def plan_batteries(site: Site, layout: Layout, pace: Pace, wanted_days: float | None) -> Batteries | None:
    """None under the papers' radio, which draws nothing while it listens."""
    if not radio_profile(site).is_ideal:
        return Batteries(site, layout, pace, wanted_days)
    if wanted_days:
        raise InputError(f"--days: {NEEDS_A_RADIO}")
    return None

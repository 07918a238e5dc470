"""How long a site's batteries last."""

import math
from typing import NamedTuple

import numpy as np

from swarmtrack_emulator.board import FULL_BATTERY
from swarmtrack_firmware.net.scarcity import scarcity

from ..provision.capacities import capacities
from ..run.stage import stage
from ..run.summary import DAY_S
from ..site import Layout, Site
from ..site.layout import batteries_j
from .drain import Drain, tag_power_w
from .duties import Duties, Floats
from .relays import find_links


class Lives(NamedTuple):
    """In days."""

    nodes: Floats  # of each board of the layout; infinite on mains
    tags: Floats  # of each of `Site.tag_boards`

    @property
    def shortest(self) -> float:
        return float(min(self.nodes.min(), self.tags.min(initial=math.inf)))


class Forecast:
    """For a real radio, and for ever the targets that `emulate` would draw.

    Loads stay as they are while batteries are full. In battery mode they later move off the emptiest.
    """

    def __init__(self, site: Site, layout: Layout) -> None:
        self.site = site
        self.layout = layout = stage(site, layout)
        self._links = find_links(site, layout)
        steps = np.array([scarcity(FULL_BATTERY, each, 0) for each in capacities(site, layout).tolist()])
        self._scarcities = steps if site.radio.battery_mode else 0 * steps
        self._duties = Duties.of(site, layout, self._scarcities)

    def lives(self, period_s: float) -> Lives:
        site = self.site.model_copy(update={"period_s": period_s})
        power_w = Drain(site, self.layout, self._duties, self._links, self._scarcities).power_w()
        tags_s = np.array([tag.battery_j for tag in site.tag_boards])
        if len(tags_s):
            tags_s = tags_s / tag_power_w(site)
        return Lives(batteries_j(site, self.layout) / power_w / DAY_S, tags_s / DAY_S)

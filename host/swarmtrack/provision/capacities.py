"""What each node is told of its battery's size: see the firmware's `net.scarcity`."""

import numpy as np
from numpy.typing import NDArray

from swarmtrack_firmware.net.scarcity import CAPACITY_BITS

from ..site.layout import Layout, batteries_j
from ..site.model import Site

# A node on mains counts as so many of the largest battery: two steps, which outweigh waking a new relay.
MAINS_BATTERIES = 2.5
MOST_MEDIANS = 4  # a larger battery counts as no more, which leaves steps to tell the usual ones apart


def capacities(site: Site, layout: Layout) -> NDArray[np.int64]:
    full_j = batteries_j(site, layout)
    on_battery = np.isfinite(full_j)
    largest_j = 1.0
    if on_battery.any():
        largest_j = full_j[on_battery].max() * (1 if on_battery[1:].all() else MAINS_BATTERIES)
        largest_j = min(largest_j, MOST_MEDIANS * np.median(full_j[on_battery]))
    return np.asarray((1 << CAPACITY_BITS) * np.minimum(full_j / largest_j, 1)).astype(np.int64)

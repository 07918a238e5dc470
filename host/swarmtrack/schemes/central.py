"""The central baseline: nodes stream every reading, and the gateway filters."""

from typing import get_args

from ..gateway.trackers.central import CentralTracker
from ..node_settings import guard_ms
from ..site.model import SensorKind
from .spec import SchemeSpec

SPECS = [
    SchemeSpec(
        "central",
        "swarmtrack_firmware.schemes.stream",
        frozenset(get_args(SensorKind)),
        (),
        lambda site, layout, units: {},
        lambda site, layout, units: CentralTracker(site, layout, units, guard_ms(site)),
    )
]

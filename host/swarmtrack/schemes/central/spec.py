"""The central baseline: nodes stream every reading, and the gateway filters."""

from typing import get_args

from ...site.model import SensorKind
from ...wire.timing import guard_ms
from ..spec import SchemeSpec
from .tracker import CentralTracker

SPECS = [
    SchemeSpec(
        "central",
        "swarmtrack_firmware.schemes.central.stream",
        frozenset(get_args(SensorKind)),
        (),
        lambda site, layout, units: {},
        lambda site, layout, units: CentralTracker(site, layout, units, guard_ms(site)),
    )
]

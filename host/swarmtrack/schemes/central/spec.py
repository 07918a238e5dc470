"""The central baseline: nodes stream every reading, and the gateway filters."""

from ...sensors.kinds import KINDS
from ...wire.timing import guard_ms
from ..spec import SchemeSpec
from .tracker import CentralTracker

SPECS = [
    SchemeSpec(
        "central",
        "swarmtrack_firmware.schemes.central.stream",
        frozenset(KINDS),
        (),
        lambda site, layout, units: {},
        lambda site, layout, units: CentralTracker(site, layout, units, guard_ms(site)),
    )
]

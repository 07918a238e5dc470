"""The CTCI paper's scheme and its two baselines."""

import math
from collections.abc import Callable

from swarmtrack_protocol.messages.ctci.cloud_encoder import MAX_SAMPLES

from ...errors import InputError
from ...sensors.kinds import KINDS
from ...site.layout import Layout
from ...site.model import Site
from ...wire.format import WireFormat
from ..spec import SchemeSpec
from .fixes import coast_periods
from .text import describe_dcttp, describe_sub_cluster
from .trackers import CentroidTracker, LeaderTracker

TALK_SHARE = 5 / 8  # a round's windows: two and a half for an election, two for answers, and spare
FORMING_PACES = 48  # until the last of CAWT's timers has run out
_CLUSTER_KINDS = ("hello", "gateway")
_SUB_CLUSTER_KINDS = (*_CLUSTER_KINDS, "lead", "handoff", "active", "answer", "full", "fix")
_ONE = 256  # as the nodes scale a ratio
_MAX_DRIFT = 16383  # in position units
_DRIFT_PUSHES, _DRIFT_ERRORS = 1.5, 0.15
_LEAST_SPEED_GAIN, _MOST_SPEED_GAIN = 0.15, 0.7  # so that the velocity neither sticks nor follows the noise


def _reading_error_m(site: Site) -> float:
    """One reading's error (eq. 7) at half the reach, for the site's worst sensor.

    Without ranges, the bounding area places the target along a bearing to about an eighth of the reach.
    """
    return max(
        math.hypot(
            sensor.level_sigma if sensor.has_range else sensor.reach_m / 8,
            sensor.reach_m / 2 * math.radians(sensor.bearing_noise_deg),
        )
        for sensor in site.sensor_table
    )


def _push_m(site: Site) -> float:
    """The deviation of a period's change in the distance covered a period."""
    return math.sqrt(site.motion.noise_m2_s3 * site.period_s**3)


def _drift_m(site: Site) -> float:
    """The samples' own noise: the target's pushes, and enough more that so few samples keep some variety."""
    return math.hypot(_DRIFT_PUSHES * _push_m(site), _DRIFT_ERRORS * _reading_error_m(site))


def _bitmap_tuning(site: Site, layout: Layout, units: WireFormat) -> dict[str, int]:
    return {"bound": round(_ONE * site.ctci.compression_bound)}


def _tcat_tuning(site: Site, layout: Layout, units: WireFormat) -> dict[str, int]:
    speed_gain = min(
        max(_LEAST_SPEED_GAIN, math.sqrt(_push_m(site) / _reading_error_m(site))), _MOST_SPEED_GAIN
    )
    return {
        "sub_cluster_size": site.ctci.sub_cluster_size,
        "coast_periods": coast_periods(site),
        "drift": min(max(1, units.length(_drift_m(site))), _MAX_DRIFT),
        "speed_gain": round(_ONE * speed_gain),
    }


def _ctci_tuning(site: Site, layout: Layout, units: WireFormat) -> dict[str, int]:
    if site.tracking.samples > MAX_SAMPLES:
        raise InputError(
            f"tracking.samples: ctci sends its samples in one packet, which holds at most {MAX_SAMPLES}, "
            f"not {site.tracking.samples}"
        )
    return _tcat_tuning(site, layout, units) | _bitmap_tuning(site, layout, units)


def _leader_tracker(site: Site, layout: Layout, units: WireFormat) -> LeaderTracker:
    return LeaderTracker(site, units, max(_drift_m(site), units.unit_m))


def _spec(name: str, tuning: Callable[[Site, Layout, WireFormat], dict[str, int]]) -> SchemeSpec:
    firmware = f"swarmtrack_firmware.schemes.ctci.{name}"
    sensors = frozenset(kind.name for kind in KINDS.values() if kind.has_bearing)
    return SchemeSpec(
        name,
        firmware,
        sensors,
        _SUB_CLUSTER_KINDS,
        tuning,
        _leader_tracker,
        describe_sub_cluster,
        most_readings=lambda site: site.ctci.sub_cluster_size,
        follows_one_target=True,
        talk_share=TALK_SHARE,
        forming_paces=FORMING_PACES,
    )


SPECS = [
    _spec("ctci", _ctci_tuning),
    _spec("tcat", _tcat_tuning),
    SchemeSpec(
        "dcttp",
        "swarmtrack_firmware.schemes.ctci.dcttp",
        frozenset(kind.name for kind in KINDS.values() if kind.has_range),
        (*_CLUSTER_KINDS, "range", "ranges"),
        _bitmap_tuning,
        CentroidTracker,
        describe_dcttp,
        uses_bearings=False,
        follows_one_target=True,
        talk_share=TALK_SHARE,
        forming_paces=FORMING_PACES,
    ),
]

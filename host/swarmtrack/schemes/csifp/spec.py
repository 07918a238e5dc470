"""The CSIFP paper's scheme and its baselines."""

import math
from collections.abc import Callable
from functools import partial

from swarmtrack_protocol.messages import csifp as messages

from ...sensors.kinds import KINDS
from ...site.layout import Layout
from ...site.model import Site
from ...tracking.rows import Tracker
from ...wire.format import WireFormat
from ..spec import Message, NewTracker, SchemeSpec
from .trackers import HeadTracker, SinkTracker

_KINDS = ("head-info", "handover", "data", "data-degrade", "target", "target-degrade")
_SHARE = 1024  # the whole, as the nodes scale a share
_MAX_FIELD = 65535  # of 16 bits; also a full battery
# Where the site gives no dead-bands. Trained on seeds from 1000 for the paper's loss of a tenth in accuracy.
_DEAD_BANDS_A_REACH = 120


def dead_bands_m(site: Site) -> tuple[float, float]:
    """The site's theta1 and theta2."""
    reach_m = max(sensor.reach_m for sensor in site.sensor_table)
    table = site.csifp
    return (
        reach_m / _DEAD_BANDS_A_REACH if table.theta1_m is None else table.theta1_m,
        reach_m / _DEAD_BANDS_A_REACH if table.theta2_m is None else table.theta2_m,
    )


def _tuning(
    site: Site, layout: Layout, units: WireFormat, dead_bands: bool = True, wrong_model: bool = False
) -> dict[str, int]:
    table = site.csifp
    theta1_m, theta2_m = dead_bands_m(site) if dead_bands else (0, 0)
    noise_m2_s3 = site.motion.noise_m2_s3 * (table.model_error if wrong_model else 1)
    alpha, beta, gamma = (round(_SHARE * weight) for weight in table.attraction)
    return {
        "particles": table.particles,
        "push": max(1, units.speed(256 * math.sqrt(noise_m2_s3 * site.period_s))),
        "member_share": round(_SHARE * math.sqrt(table.epsilon)),
        "rho": round(_SHARE * table.rho),
        "least_battery": round(_MAX_FIELD * table.energy_threshold),
        "alpha": alpha,
        "beta": beta,
        "gamma": gamma,
        "theta1": min(units.length(theta1_m), _MAX_FIELD),
        "theta2": min(units.length(theta2_m), _MAX_FIELD),
        "mean_fusion": int(table.fusion == "mean"),
    }


def _sink_tuning(site: Site, layout: Layout, units: WireFormat) -> dict[str, int]:
    return {"member_share": _SHARE, "theta1": 0}


def _head_tracker(site: Site, layout: Layout, units: WireFormat) -> Tracker:
    return HeadTracker(site, units, dead_bands_m(site)[1])


def _describe(message: Message, site: Site, units: WireFormat) -> str:
    kind, payload, *_ = message
    _, note, sender, values = messages.decode(kind, payload, 0)
    if kind in (messages.HEAD_INFO, messages.TARGET):
        is_head = kind == messages.HEAD_INFO
        shift = messages.place_shift(
            units.position_bits, messages.HEAD_PLACE_BITS if is_head else messages.TARGET_PLACE_BITS
        )
        x_m, y_m = units.point_m(values[0] << shift, values[1] << shift)
        subject = f"claim {note} of head {sender}" if is_head else f"head {sender} has the target"
        return f"{subject} at ({x_m:.1f}, {y_m:.1f})"
    if kind == messages.HANDOVER:
        return f"to head {values[0]}" + ("" if note else ", more follows")
    if kind == messages.DATA:
        distance_m, sigma_m = values[2] * units.unit_m, values[3] * units.unit_m
        return f"node {sender} is {distance_m:.1f} ±{sigma_m:.2f} m from the target"
    return f"node {sender}: as {note} periods ago"


def _spec(
    name: str,
    module: str,
    tuning: Callable[[Site, Layout, WireFormat], dict[str, int]],
    tracker: NewTracker = _head_tracker,
) -> SchemeSpec:
    firmware = f"swarmtrack_firmware.schemes.csifp.{module}"
    return SchemeSpec(
        name,
        firmware,
        frozenset(kind.name for kind in KINDS.values() if kind.has_energy),
        _KINDS,
        tuning,
        tracker,
        describe=_describe,
        follows_one_target=True,
        talk_share=1,
    )


SPECS = [
    _spec("csifp", "csifp", _tuning),
    _spec("csip1", "csip1", _sink_tuning, SinkTracker),
    _spec("csip2", "csip2", partial(_tuning, dead_bands=False)),
    _spec("csip3", "csip3", partial(_tuning, dead_bands=False)),
    _spec("pf1", "pf", _tuning),
    _spec("pf2", "pf", partial(_tuning, wrong_model=True)),
]

"""The host's side of `frugal`: its constants for a site."""

import math

from swarmtrack_protocol.messages.frugal import MAX_TAGS

from ...radios.profile import radio_profile
from ...sensors.kinds import KINDS
from ...site.layout import Layout
from ...site.model import MAX_TRACKS_PER_NODE, Site
from ...tracking.estimates import EstimateTracker
from ...wire.format import WireFormat
from ..spec import SchemeSpec
from .text import describe

PATIENCE_S = 5  # a track that nothing hears is kept this long, since real sensors fall silent for seconds
LEAST_PATIENCE_PERIODS = 5
MAX_STRIDE = 6  # periods between estimates; the gateway drops a track that is silent for seven
MAX_ACCURACY = 1 << 14  # position units: twice the longest reach
ACKNOWLEDGED_EVERY_PERIODS = 4  # often enough to find a dead relay before the gateway drops the track
VARIANCE_SLACK_16THS = 22  # a leader asks until its variance is within this of what all nodes would give
WIDE_QUESTION_PERIODS = 8  # between questions loud enough for all who sense the target
MOST_READINGS = 21  # a leader's own, and those of the neighbours that its table holds
LEAST_TRACKS_PER_NODE = 4
ROOM_NODES = 5  # all tags may gather in one room, which has about this many nodes


def tracks_per_node(site: Site, layout: Layout) -> int:
    """Unless the site sets it, enough for a room's nodes to lead every tag with one of them down."""
    leaders = max(1, min(len(layout.ids) - 1, ROOM_NODES) - 1)
    needed = math.ceil(_tags_in_a_room(site) / leaders)
    return site.tracking.tracks_per_node or min(max(LEAST_TRACKS_PER_NODE, needed), MAX_TRACKS_PER_NODE)


def _tags_in_a_room(site: Site) -> int:
    if site.recording or any(sensor.driver and sensor.driver.takes_any_tag for sensor in site.sensor_table):
        return MAX_TAGS
    emulated = sum(target.count for target in site.target_tables if target.tag)
    return min(max(len(site.named_tags), emulated), MAX_TAGS)


def _stride(site: Site) -> int:
    """The most periods between estimates for which the predicted rows stay within the accuracy."""
    noise_m2 = site.motion.noise_m2_s3 * site.period_s**3

    def mean_square_m2(stride: int) -> float:
        # On two axes: what the pushes add, and the doubt that they had left in the speed.
        return sum(2 * noise_m2 * (age**3 / 3 + 0.4 * stride * age**2) for age in range(stride)) / stride

    allowed_m2 = 0.75 * (site.tracking.accuracy_m or 0) ** 2
    return max(stride for stride in range(1, MAX_STRIDE + 1) if mean_square_m2(stride) <= allowed_m2)


def _tuning(site: Site, layout: Layout, units: WireFormat) -> dict[str, int]:
    # On a real radio an acknowledgement costs nothing beside the listening.
    spares_acks = radio_profile(site).is_ideal and not site.radio.battery_mode
    tells_distance = all(sensor.tells_distance for sensor in site.sensor_table)
    return {
        "accuracy": min(units.length((site.tracking.accuracy_m or 0) / 3), MAX_ACCURACY),
        "careful_periods": ACKNOWLEDGED_EVERY_PERIODS if spares_acks else 1,
        "least_heard": max(sensor.outvoting_readings for sensor in site.sensor_table),
        "name_bits": units.name_bits,
        "patience": max(LEAST_PATIENCE_PERIODS, round(PATIENCE_S / site.period_s)),
        "stride": _stride(site),
        "slack": VARIANCE_SLACK_16THS,
        "tracks": tracks_per_node(site, layout),
        "wide_periods": WIDE_QUESTION_PERIODS if tells_distance else 1,
    }


SPECS = [
    SchemeSpec(
        name="frugal",
        firmware="swarmtrack_firmware.schemes.frugal.member",
        sensors=frozenset(KINDS),
        kinds=("ask", "answer", "handover", "accept", "parting"),
        tuning=_tuning,
        tracker=EstimateTracker,
        describe=describe,
        most_readings=lambda site: MOST_READINGS,
        takes_turns=True,
    )
]

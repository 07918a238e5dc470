"""What a site asks of the nodes' tables and fields, and the refusal of one that asks too much."""

import math

from swarmtrack_protocol.kinds import FIRST_SCHEME_KIND
from swarmtrack_protocol.link.changes import VALUE_BITS

from ..errors import InputError
from ..schemes.spec import SchemeSpec
from ..site.layout import Layout
from ..site.model import Site
from ..wire.format import WireFormat

MAX_SENSOR_TABLES = 8  # a beacon gives a node's sensor 3 bits
MAX_SCHEME_KINDS = 16 - FIRST_SCHEME_KIND  # the header gives the kind 4 bits
MAX_TUNING_KEYS = 64  # `swarmtrack set` sends them all in one serial frame
MAX_TUNING_VALUE = (1 << VALUE_BITS) - 1
# In the units of `Settings`. Past these a filter's products leave 31 bits.
MAX_SPEED = 1 << 19
MAX_PUSH = 1 << 26


def push(site: Site, units: WireFormat) -> int:
    """`Settings.push`."""
    return max(1, units.speed(256 * math.sqrt(site.motion.noise_m2_s3 * site.period_s)))


def check_capacity(site: Site, units: WireFormat, scheme: SchemeSpec, tuning: dict[str, int]) -> None:
    """Refuse a site that a field on air, or a node's integers, cannot hold."""
    if len(site.sensor_table) > MAX_SENSOR_TABLES:
        raise InputError(
            f"sensors: the site has {len(site.sensor_table)} sensor tables with [sensor], and the limit is "
            f"{MAX_SENSOR_TABLES}. Nodes can share a table and differ by `bias` in the node list"
        )
    _check_scheme(scheme, tuning)
    if not scheme.streams:
        _check_motion(site, units)
    if scheme.follows_one_target and len(site.named_tags) > 1 and not site.tracking.stream:
        raise InputError(
            f"scheme {scheme.name!r} has a limit of one target, and the sensors' drivers name "
            f"{len(site.named_tags)} tags. Name one, or use the scheme frugal or central"
        )


def check_tag_ids(site: Site, layout: Layout) -> None:
    """Tag boards and nodes share one set of ids on air."""
    tag_boards = {tag for sensor in site.sensor_table if sensor.driver for tag in sensor.driver.tags}
    if taken := tag_boards.intersection(layout.ids.tolist()):
        raise InputError(f"driver.tags: {min(taken)} is a node's id; a tag board needs one of its own")


def _check_scheme(scheme: SchemeSpec, tuning: dict[str, int]) -> None:
    if len(scheme.kinds) > MAX_SCHEME_KINDS:
        raise InputError(
            f"scheme {scheme.name!r} has {len(scheme.kinds)} KINDS, and the limit is {MAX_SCHEME_KINDS}"
        )
    if len(tuning) > MAX_TUNING_KEYS:
        raise InputError(
            f"scheme {scheme.name!r} has {len(tuning)} settings with the built-in ones, "
            f"and the limit is {MAX_TUNING_KEYS}"
        )
    for name, value in tuning.items():
        if not isinstance(value, int) or not 0 <= value <= MAX_TUNING_VALUE:
            raise InputError(
                f"scheme {scheme.name!r}: its setting {name} comes to {value!r}, "
                f"and the limit is a whole number from 0 to {MAX_TUNING_VALUE:,}"
            )


def _check_motion(site: Site, units: WireFormat) -> None:
    motion = site.motion
    for key, value, room in (
        ("max_speed_m_s", motion.max_speed_m_s, MAX_SPEED / units.max_speed),
        ("noise_m2_s3", motion.noise_m2_s3, (MAX_PUSH / push(site, units)) ** 2),
    ):
        if room < 1:
            raise InputError(
                f"motion.{key} is {value:g}, and with this period_s and reach_m the limit is about "
                f"{value * room:.3g}. Lower it, or period_s"
            )

"""The scheme of a site with rooms, unless it names another. Without rooms it tracks as `central` does."""

from swarmtrack_protocol.messages.rooms import HEARD, decode_heard

from ...sensors.kinds import KINDS
from ...site.layout import Layout
from ...site.model import Site
from ...tracking.rows import Tracker
from ...wire.format import WireFormat
from ...wire.timing import guard_ms
from ..central.tracker import CentralTracker
from ..spec import Message, SchemeSpec


def _tracker(site: Site, layout: Layout, units: WireFormat) -> Tracker:
    if not site.rooms:
        return CentralTracker(site, layout, units, guard_ms(site))
    from .tracker import RoomsTracker  # only sites with rooms wait for shapely and scipy to load

    return RoomsTracker(site, layout, units)


def _probes(site: Site) -> bool:
    """Whether the nodes can hear each other, in the band in which they hear tags."""
    is_same_band = bool(site.tag_boards) or site.radio.profile != "lora"
    hears_tags = any(sensor.is_vague for sensor in site.sensor_table)
    return bool(site.rooms) and hears_tags and is_same_band and not site.radio.battery_mode


def _describe(message: Message, site: Site, wire: WireFormat) -> str:
    if message.kind != HEARD:
        return ""
    node, heard = decode_heard(message.payload)
    return f"node {node} hears " + ", ".join(f"{sender} at {dbm} dBm" for sender, dbm in heard)


SPECS = [
    SchemeSpec(
        "rooms",
        "swarmtrack_firmware.schemes.rooms.probing",
        frozenset(KINDS),
        ("probe", "heard"),
        lambda site, layout, units: {"probes": int(_probes(site))},
        _tracker,
        _describe,
        fuses_anonymous=True,
        knows_rooms=True,
    )
]

"""The messages of ctci, tcat and dcttp in words, for `swarmtrack explain`."""

from swarmtrack_protocol.bits import Reader, unpack
from swarmtrack_protocol.messages.ctci import clusters as messages
from swarmtrack_protocol.messages.ctci.cloud import get_moments
from swarmtrack_protocol.messages.ctci.ranges import decode_range, decode_ranges

from ...site.model import Site
from ...wire.units import Units
from ..spec import Message


def describe_sub_cluster(message: Message, site: Site, units: Units) -> str:
    kind, payload, *_ = message
    reader, bits = Reader(payload), units.position_bits
    if kind <= messages.GATEWAY:
        return _describe_cawt(kind, payload)
    if kind <= messages.ACTIVE:
        x_m, y_m = units.point_m(reader.get(bits), reader.get(bits))
        return f"senses the target from ({x_m:.1f}, {y_m:.1f})" if kind != messages.HANDOFF else "stands down"
    if kind == messages.FULL:
        return "has answers enough"
    moments = (
        get_moments(reader, bits) if kind == messages.ANSWER else messages.decode_fix(payload, 0, bits)[2]
    )
    x_m, y_m = units.point_m(moments[0], moments[2])
    sigma_x_m, sigma_y_m = moments[1] * units.unit_m, moments[3] * units.unit_m
    return f"target at ({x_m:.2f} ±{sigma_x_m:.2f}, {y_m:.2f} ±{sigma_y_m:.2f})"


def describe_dcttp(message: Message, site: Site, units: Units) -> str:
    kind, payload, *_ = message
    if kind <= messages.GATEWAY:
        return _describe_cawt(kind, payload)
    entries = [decode_range(payload)[::2]] if kind == messages.RANGE else decode_ranges(payload, 0)[2]
    return ", ".join(f"{distance * units.unit_m:.1f} m from node {node}" for node, distance in entries)


def _describe_cawt(kind: int, payload: bytes) -> str:
    if kind == messages.GATEWAY:
        own, other, peer = unpack(messages.GATEWAY_FIELDS, payload)
        return f"links clusters {own} and {other}, with node {peer}"
    cluster, hops = unpack(messages.HELLO_FIELDS, payload)
    return f"in cluster {cluster}, at hop {hops} from its head" if cluster else "in no cluster yet"

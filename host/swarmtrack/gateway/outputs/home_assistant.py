"""The entities that Home Assistant discovers: see www.home-assistant.io/integrations/mqtt/#mqtt-discovery.

A user's name is only ever an entity's `name` or a value in a payload. No template holds one.
"""

import json
import re
import zlib
from typing import NamedTuple

from ... import __version__
from ...site import Site
from ...site.outputs import Mqtt

_OCCUPIED = "{{ 'ON' if value_json.occupied else 'OFF' }}"
_AT_HOME = "{{ 'home' if value_json.present else 'not_home' }}"
# Home Assistant takes a tracker's place from its state, or in newer versions from this attribute.
_IN_ZONES = "{{ {'in_zones': ['zone.home'] if value_json.present else []} | tojson }}"


class Entity(NamedTuple):
    component: str
    object_id: str
    name: str
    subtopic: str  # of its state
    template: str
    more: dict[str, str] = {}  # noqa: RUF012


def slug(name: str) -> str:
    """A name as one level of a topic, and as part of an id. Different names stay different."""
    plain = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")
    return plain if plain == name else f"{plain}-{zlib.crc32(name.encode()):08x}".lstrip("-")


def zone_entities(name: str) -> list[Entity]:
    return [_occupancy("zone", name)]


def room_entities(name: str) -> list[Entity]:
    occupancy = _occupancy("room", name)
    more = {"state_class": "measurement", "icon": "mdi:account-multiple"}
    count = ("sensor", f"count_{occupancy.object_id}", f"{name} count", occupancy.subtopic)
    return [occupancy, Entity(*count, "{{ value_json.count }}", more)]


def node_entities(node: int, name: str) -> list[Entity]:
    more = {"device_class": "battery", "unit_of_measurement": "%", "entity_category": "diagnostic"}
    battery = ("sensor", f"node_{node}", f"Node {name or node} battery", f"node/{node}")
    return [Entity(*battery, "{{ value_json.battery_percent }}", more)]


def tag_entities(site: Site, tag: int, name: str | None) -> list[Entity]:
    """Their ids follow the tag's number, so a new name keeps an entity's history."""
    label, presence, entities = name or f"Target {tag}", f"target/{tag}/presence", []
    if site.zones or not site.rooms:
        zone = ("sensor", f"target_{tag}_zone", f"{label} zone", f"target/{tag}/zone")
        entities.append(Entity(*zone, "{{ value_json.zone }}"))
    if site.rooms:
        room = ("sensor", f"target_{tag}_room", f"{label} room", presence)
        entities.append(Entity(*room, "{{ value_json.room }}", {"icon": "mdi:floor-plan"}))
    if name:
        # A person's state prefers a tracker that is not by GPS while it says `home`.
        more = {"source_type": "bluetooth_le", "json_attributes_template": _IN_ZONES}
        entities.append(Entity("device_tracker", f"target_{tag}", name, presence, _AT_HOME, more))
    return entities


def own_filters(options: Mqtt) -> list[str]:
    return [f"{options.discovery_topic}/+/{slug(options.topic)}/+/config"] if options.discovery_topic else []


def announcements(options: Mqtt, status_topic: str, entities: list[Entity]) -> dict[str, str]:
    """The retained text of each one's discovery topic."""
    device, texts = slug(options.topic), {}
    for entity in entities if options.discovery_topic else ():
        config = {
            "name": entity.name,
            "unique_id": f"{device}_{entity.object_id}",
            "state_topic": f"{options.topic}/{entity.subtopic}",
            "json_attributes_topic": f"{options.topic}/{entity.subtopic}",
            "value_template": entity.template,
            "availability_topic": status_topic,
            "device": {"identifiers": [device], "name": options.topic, "model": "swarmtrack"},
            "origin": {"name": "swarmtrack", "sw_version": __version__},
        }
        topic = f"{options.discovery_topic}/{entity.component}/{device}/{entity.object_id}/config"
        texts[topic] = json.dumps(config | entity.more)
    return texts


def _occupancy(kind: str, name: str) -> Entity:
    level = slug(name)
    more = {"device_class": "occupancy"}
    return Entity("binary_sensor", f"{kind}_{level}", name, f"{kind}/{level}", _OCCUPIED, more)

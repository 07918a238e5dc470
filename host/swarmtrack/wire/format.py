"""The one description of how a site's numbers are laid out on air and on the serial line.

Node settings and the gateway's decoders take every width and scale from it, and the fingerprint is its
digest, so two ends with the same fingerprint read each other's bits alike.
"""

import hashlib
import zlib
from dataclasses import astuple, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import ClassVar, NamedTuple

import cbor2
from pydantic import TypeAdapter

from ..plugins import is_plugin, load_plugin
from ..sensors.sensor import Sensor
from ..site.layout import Layout
from ..site.model import Site
from .units import Units

MAX_LEVEL = (1 << 29) - 1  # two of them add up within a node's integers
NAME_BITS = 7  # two of the few anonymous tracks within earshot seldom draw the same name
FINGERPRINT_BITS = 30  # a count on the serial line


class SensorFormat(NamedTuple):
    """How one sensor table's readings travel."""

    table: int  # checksum of its name
    kind: str
    steps_per_unit: float  # of level, for each metre, unit of energy or decibel
    zero: float  # the value of level 0
    law: int  # checksum of the keys from which nodes work out how many bits of a reading to send

    @classmethod
    def of(cls, name: str, sensor: Sensor, units: Units) -> "SensorFormat":
        keys = [getattr(sensor, key) for key in ("reach_m", *sensor.needed_keys())]
        law = _checksum(*keys, sensor.model and sensor.model.name)
        steps_per_unit, zero = sensor.level_scale(units.unit_m)
        return cls(_checksum(name), sensor.kind, float(steps_per_unit), float(zero), law)

    def level(self, value: float) -> int:
        """A range, an energy or a signal strength as the integer that a node's sensor gives."""
        return min(max(round((value - self.zero) * self.steps_per_unit), 0), MAX_LEVEL)

    def value(self, level: float) -> float:
        return level / self.steps_per_unit + self.zero


@dataclass(frozen=True)
class WireFormat(Units):
    scheme: str
    scheme_code: str  # names a plug-in's source; a built-in scheme's layouts go with the radio's version
    reach_m: float  # the longest, from which the units follow
    max_speed_m_s: float  # the scale of every speed
    name_bits: int  # of an anonymous track's name; 0 where they have none
    id_bits: int  # enough for every node
    samples: int
    sensors: tuple[SensorFormat, ...]

    is_clipped: ClassVar[bool] = False  # whether nodes have pulled their estimates into the field

    @classmethod
    def of(cls, site: Site, layout: Layout) -> "WireFormat":
        units = Units.of(site, layout)
        tables = zip(["", *site.sensors], site.sensor_table, strict=True)
        # Anonymous tracks get names only where every sensor can tell targets apart by their place.
        by_place = all(sensor.locates for sensor in site.sensor_table)
        return cls(
            **vars(units),
            scheme=Path(site.scheme).name,
            scheme_code=load_plugin(site.scheme, "create").__name__ if is_plugin(site.scheme) else "",
            reach_m=float(max(sensor.reach_m for sensor in site.sensor_table)),
            max_speed_m_s=float(site.motion.max_speed_m_s),
            name_bits=NAME_BITS if by_place and site.tracking.max_targets > 1 else 0,
            id_bits=int(layout.ids.max()).bit_length(),
            samples=site.tracking.samples,
            sensors=tuple(SensorFormat.of(name, sensor, units) for name, sensor in tables),
        )

    @classmethod
    def from_description(cls, description: bytes) -> "WireFormat":
        """The inverse of `description`. Anything else raises ValueError."""
        names = [field.name for field in fields(cls)]
        try:
            values = dict(zip(names, cbor2.loads(description), strict=True))
        except (cbor2.CBORDecodeError, TypeError) as error:
            raise ValueError("not a description") from error
        return TypeAdapter(cls).validate_python(values)

    @cached_property
    def description(self) -> bytes:
        """The fields in order, as CBOR. A sink is flashed with this, and hands it to its gateway."""
        return cbor2.dumps(astuple(self), canonical=True)

    @cached_property
    def fingerprint(self) -> int:
        digest = hashlib.blake2s(self.description, digest_size=4).digest()
        return int.from_bytes(digest) >> (32 - FINGERPRINT_BITS)

    @property
    def site_id(self) -> int:
        """A digest of scheme, period and units alone. Serial format 1 has no other fingerprint."""
        period_ms = round(1000 * self.period_s)
        facts = (self.scheme, period_ms, self.fraction_bits, *self.origin_m, self.position_bits)
        return _checksum(*facts) >> (32 - FINGERPRINT_BITS)

    @property
    def max_speed(self) -> int:
        """In position units a period."""
        return max(1, self.speed(self.max_speed_m_s))


class FirstWireFormat(WireFormat):
    """Of boards that send serial format 1."""

    is_clipped = True


def _checksum(*facts: object) -> int:
    return zlib.crc32(" ".join(map(str, facts)).encode())

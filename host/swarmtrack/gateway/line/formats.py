"""Which sinks a gateway can read: those flashed from its site file, as it is or as it was before an edit."""

from dataclasses import fields

from swarmtrack_protocol.serial.frames import VERSION

from ...errors import InputError
from ...site import Layout, Site
from ...wire.format import FirstWireFormat, WireFormat
from ...wire.units import Units

FIRST_VERSION = 1  # its sinks cannot describe themselves

# What a user edited, if a field of the wire format differs.
_SITE_KEYS = {
    "scheme_code": "the scheme's file",
    "reach_m": "sensor.reach_m",
    "max_speed_m_s": "motion.max_speed_m_s",
    "name_bits": "tracking.max_targets",
    "id_bits": "the highest node id",
    "samples": "tracking.samples",
    "sensors": "a sensor's keys",
}


class WrongSinkError(ValueError):
    """Its text goes on from "the sink"."""


class Formats:
    def __init__(self, site: Site, layout: Layout) -> None:
        self.own = WireFormat.of(site, layout)
        self._field_m = layout.field_m
        # By the version and the fingerprint that start each frame.
        self.known = {(FIRST_VERSION, self.own.site_id): FirstWireFormat.of(site, layout)}
        self._know(self.own)
        self.learnt: list[WireFormat] = []

    def learn(self, description: bytes) -> WireFormat:
        """From here on, frames of a sink so described are read as it was flashed. Raises WrongSinkError."""
        own = self.own
        try:
            flashed = WireFormat.from_description(description)
            units = Units.spanning(self._field_m, flashed.reach_m, flashed.period_s)
        except (ValueError, ArithmeticError, InputError):
            raise WrongSinkError("describes itself in a way that this gateway cannot read") from None
        if flashed.scheme != own.scheme:
            raise _another_site(f"its scheme is {flashed.scheme!r}, not {own.scheme!r}")
        if flashed.period_s != own.period_s:
            raise _another_site(f"its period_s is {flashed.period_s:g}, not {own.period_s:g}")
        if any(getattr(flashed, field.name) != getattr(units, field.name) for field in fields(Units)):
            raise _another_site("its nodes span another field")
        if _tables(flashed) != _tables(own):
            raise _another_site("its sensor tables have other names or kinds")
        self._know(flashed)
        self.learnt.append(flashed)
        return flashed

    def _know(self, wire: WireFormat) -> None:
        self.known |= {(version, wire.fingerprint): wire for version in range(FIRST_VERSION + 1, VERSION + 1)}

    def edits(self, flashed: WireFormat) -> list[str]:
        """What has changed in the site file since the sink was flashed."""
        return [key for name, key in _SITE_KEYS.items() if getattr(flashed, name) != getattr(self.own, name)]


def _tables(wire: WireFormat) -> list[tuple[int, str]]:
    return [(sensor.table, sensor.kind) for sensor in wire.sensors]


def _another_site(cause: str) -> WrongSinkError:
    return WrongSinkError(f"was built for another site: {cause}")

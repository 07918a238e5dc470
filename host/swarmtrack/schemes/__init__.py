"""Finds a site's scheme by its name."""

import importlib
from collections.abc import Iterator
from dataclasses import replace

from ..errors import InputError, suggestion
from ..plugins import is_plugin
from ..site import Site
from .plugin import plugin_spec
from .spec import SchemeSpec

# Each is a folder here whose spec.py offers SPECS. They are imported in turn until a name is found.
_FAMILIES = ("frugal", "ctci", "csifp", "rooms", "central")


def built_in_schemes() -> Iterator[SchemeSpec]:
    for family in _FAMILIES:
        yield from importlib.import_module(f"{__name__}.{family}.spec").SPECS


def scheme_named(name: str) -> SchemeSpec:
    """A built-in scheme, or the one in a file whose name ends in .py."""
    if is_plugin(name):
        return plugin_spec(name)
    for spec in built_in_schemes():
        if spec.name == name:
            return spec
    names = [spec.name for spec in built_in_schemes()]
    raise InputError(f"scheme: there is no scheme {name!r}; {suggestion(name, names)}")


def find_scheme(site: Site) -> SchemeSpec:
    """The site's scheme, which must be able to use all its sensors."""
    spec = scheme_named(site.scheme)
    kinds = {sensor.kind for sensor in site.sensor_table}
    if site.tuning and not is_plugin(site.scheme):
        raise InputError(f"tuning: the table is for a scheme in a file of its own, not for {site.scheme!r}")
    if unusable := sorted(kinds - spec.sensors):
        able = [other.name for other in built_in_schemes() if kinds <= other.sensors]
        raise InputError(
            f"scheme {spec.name!r} cannot use {' or '.join(unusable)} sensors, only "
            f"{', '.join(sorted(spec.sensors))}. Schemes that can: {', '.join(able) or 'none'}"
        )
    if not (site.has_positions or spec.knows_rooms):
        raise InputError(f"scheme {spec.name!r} needs the nodes' positions; give them, or leave `scheme` out")
    return _with_rooms(spec) if site.rooms and not spec.knows_rooms else spec


def _with_rooms(spec: SchemeSpec) -> SchemeSpec:
    from ..tracking.rooms import WithRooms  # only sites with rooms wait for shapely to load

    return replace(
        spec, tracker=lambda site, layout, units: WithRooms(spec.tracker(site, layout, units), layout)
    )

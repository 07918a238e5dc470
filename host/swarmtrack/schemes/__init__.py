"""Finds a site's scheme by its name."""

import importlib
from typing import TYPE_CHECKING

from ..errors import InputError, suggestion
from ..plugins import is_plugin

if TYPE_CHECKING:
    from ..site.model import Site
    from .spec import SchemeSpec

# Scheme name to the module that offers it, so that a run imports only its own family.
_FAMILIES = {
    "frugal": "frugal",
    "ctci": "ctci",
    "tcat": "ctci",
    "dcttp": "ctci",
    "csifp": "csifp",
    "csip1": "csifp",
    "csip2": "csifp",
    "csip3": "csifp",
    "pf1": "csifp",
    "pf2": "csifp",
    "central": "central",
}


def _family(name: str) -> "list[SchemeSpec]":
    return list(importlib.import_module(f"{__name__}.{name}.spec").SPECS)


def built_in_schemes() -> "list[SchemeSpec]":
    return [spec for family in dict.fromkeys(_FAMILIES.values()) for spec in _family(family)]


def scheme_named(name: str) -> "SchemeSpec":
    """A built-in scheme, or the one in a file whose name ends in .py."""
    if is_plugin(name):
        from .plugin import plugin_spec

        return plugin_spec(name)
    for spec in _family(_FAMILIES[name]) if name in _FAMILIES else built_in_schemes():
        if spec.name == name:
            return spec
    names = [spec.name for spec in built_in_schemes()]
    raise InputError(f"scheme: there is no scheme {name!r}; {suggestion(name, names)}")


def find_scheme(site: "Site") -> "SchemeSpec":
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
    return spec

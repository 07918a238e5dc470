"""Small sites at the density of the built-in ones, which emulate in a moment."""

from swarmtrack.site import load_site

SMALL = {
    "walk": {"nodes.count": 50, "nodes.field_m": [50, 50], "nodes.sink_m": [40, 40]},
    "csifp": {"nodes.count": 50, "nodes.field_m": [400, 400], "nodes.sink_m": [300, 300]},
}


def small(scenario="walk", duration_s=30, changes=(), **target):
    changes = SMALL[scenario] | {"target": {"duration_s": duration_s, **target}} | dict(changes)
    return load_site(scenario, changes, "frugal")

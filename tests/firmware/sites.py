"""Small sites at the density of the built-in ones, which emulate in a moment."""

from swarmtrack.planning.starter import create_site
from swarmtrack.site import load_site

SMALL = {
    "walk": {"nodes.count": 50, "nodes.field_m": [50, 50], "nodes.sink_m": [40, 40]},
    "csifp": {"nodes.count": 50, "nodes.field_m": [400, 400], "nodes.sink_m": [300, 300]},
}


def small(scenario="walk", duration_s=30, changes=(), **target):
    changes = SMALL[scenario] | {"target": {"duration_s": duration_s, **target}} | dict(changes)
    return load_site(scenario, changes, "frugal")


def starter_room(folder, sensor, scheme="frugal", duration_s=15, changes=()):
    """The site that `init` writes, with 32 tags in it."""
    create_site(folder, sensor)
    tags = range(101, 133)
    named = {
        "tag": {"sensor.driver.tags": list(tags)},
        "beacon": {"sensor.driver.addresses": {str(tag): f"C3:00:00:12:34:{tag:02X}" for tag in tags}},
    }
    targets = {"target": {"count": len(tags), "tag": tags[0], "duration_s": duration_s}}
    return load_site(folder / "site.toml", named.get(sensor, {}) | targets | dict(changes), scheme)

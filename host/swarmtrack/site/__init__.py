"""The site file, and the node list and recording that it names."""

import zlib
from pathlib import Path

from .layout import Layout, load_layout, write_nodes
from .loader import dump_site, load_site
from .model import Site
from .recording import load_recording, write_recording

__all__ = [
    "Layout",
    "Site",
    "dump_site",
    "fingerprint",
    "load_layout",
    "load_recording",
    "load_site",
    "write_nodes",
    "write_recording",
]


def fingerprint(site: Site, layout: Layout) -> int:
    """30 bits of all that a gateway and its network must agree on to read each other's numbers."""
    from ..units import Units  # here, since it imports this package

    units = Units.of(site, layout)
    facts = (
        Path(site.scheme).name,
        site.period_ms,
        units.fraction_bits,
        *units.origin_m,
        units.position_bits,
    )
    return zlib.crc32(" ".join(map(str, facts)).encode()) >> 2

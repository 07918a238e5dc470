"""The site file, and the node list and recording that it names."""

from .layout import Layout, load_layout, write_nodes
from .loader import dump_site, load_site
from .model import Site
from .recording import load_recording, write_recording

__all__ = [
    "Layout",
    "Site",
    "dump_site",
    "load_layout",
    "load_recording",
    "load_site",
    "write_nodes",
    "write_recording",
]

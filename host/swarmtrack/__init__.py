"""Command line, site file, gateway and studies."""

__version__ = "0.2.0"

"""Command line, site file, gateway and studies."""

__version__ = "0.1.0"

"""Command line, site file, gateway and studies."""

"""Laying out a site before any board is flashed: a first site file, and what its layout can deliver."""

"""Tracking schemes. Each module offers `create(node)`, which returns a `Scheme`."""

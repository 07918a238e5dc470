"""The central baseline: every reading reaches the gateway, which filters in floating point."""

from .tracker import CentralTracker

__all__ = ["CentralTracker"]

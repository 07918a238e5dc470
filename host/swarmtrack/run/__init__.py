"""One emulated run: from a site to its track, figures and files."""

from .emulation import Emulation, emulate
from .result import Run

__all__ = ["Emulation", "Run", "emulate"]

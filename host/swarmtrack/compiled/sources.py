"""Which files are compiled, and where their build is kept."""

import hashlib
import sys
from functools import cache
from importlib.resources import files
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = "swarmtrack_compiled"
_NODE_PACKAGES = ("swarmtrack_protocol", "swarmtrack_firmware")
# These reach hardware, or stand for MicroPython's own words.
_LEFT_OUT = {"main", "boot_versions", "drivers", "ports", "native"}
_EVERY_EVENTS = {  # beside the firmware, what runs for every event
    "swarmtrack_firmware": ("ports.duty_limiter",),
    "swarmtrack_emulator": (
        *("board", "cipher", "files", "loop", "medium", "network"),
        *("oscillator", "sleeping_board", "timed_board"),
    ),
}


def sources() -> dict[str, Path]:
    """By module."""
    found = {"swarmtrack_emulator.meter": Path(__file__).with_name("meter.py")}
    for package in (*_NODE_PACKAGES, "swarmtrack_emulator"):
        root = Path(str(files(package)))
        for path in sorted(root.rglob("[!_]*.py")):
            parts = path.relative_to(root).with_suffix("").parts
            is_node_logic = package in _NODE_PACKAGES and parts[0] not in _LEFT_OUT
            if is_node_logic or ".".join(parts) in _EVERY_EVENTS.get(package, ()):
                found[".".join((package, *parts))] = path
    return found


@cache
def build_folder() -> Path:
    """Named by all that a build is made of, so that a stale one is never found."""
    digest = hashlib.blake2s(digest_size=8)
    metered = Path(str(files("swarmtrack_emulator") / "meter.py"))
    for path in (*sources().values(), metered, *sorted(Path(__file__).parent.glob("*.py"))):
        digest.update(path.read_bytes())
    return user_cache_path("swarmtrack") / "compiled" / str(sys.implementation.cache_tag) / digest.hexdigest()

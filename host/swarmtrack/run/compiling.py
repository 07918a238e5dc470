"""Compiles the emulator, and puts the build to use only once it has given the sources' bytes."""

from ..compiled import approve, building
from ..errors import InputError
from ..site import Site, load_site
from .emulation import Emulation, compiled_emulation

# Each kind of board, radio and scheme, briefly.
_TRIALS = (
    ("crowd", "frugal", 10),
    ("herd", "frugal", 1200),
    ("home", "rooms", 10),
    ("ctci", "ctci", 10),
    ("csifp", "csifp", 5),
)


def compile_and_check() -> None:
    building.build()
    for scenario, scheme, duration_s in _TRIALS:
        if not gives_the_same_bytes(_shortened(load_site(scenario, scheme=scheme), duration_s)):
            raise InputError(f"compiled, {scheme} on {scenario} gives other bytes, so runs go on as before")
    approve()


def gives_the_same_bytes(site: Site, seed: int = 0) -> bool:
    written, compiled = Emulation(site, seed).finish(), compiled_emulation(site, seed).finish()
    return written.serial == compiled.serial and written.summary == compiled.summary


def _shortened(site: Site, duration_s: float) -> Site:
    """To its first kind of target."""
    target = site.target_tables[0].model_copy(update={"duration_s": duration_s})
    return site.model_copy(update={"target": target, "targets": []})

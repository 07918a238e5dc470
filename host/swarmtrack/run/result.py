"""A finished run."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from swarmtrack_emulator.sensing import Samples

from ..gateway.core import Final
from ..gateway.track_csv import COLUMNS
from ..site import Layout, Site
from ..site.recording import Truth
from .air import Air
from .scoring import Score, score
from .summary import summarise
from .targets import true_velocities_m_s

if TYPE_CHECKING:
    from .emulation import Emulation


@dataclass(frozen=True)
class Run:
    site: Site
    layout: Layout
    seed: int
    duration_s: float
    summary: dict[str, Any]  # as in summary.json
    track: NDArray[np.float64]  # a row for each row of track.csv, with the same columns
    finals: list[Final]  # the same rows as the gateway gave them, clouds included
    smoothed: list[Final]
    score: Score | None  # where there is truth
    truth: Truth | None
    true_velocity_m_s: NDArray[np.float64] | None  # a row for each of the truth's
    readings: Samples
    tag_names: dict[int, str]  # of the tags and targets that a recording gives as names
    air: Air
    serial: bytes


def track_array(finals: list[Final]) -> NDArray[np.float64]:
    rows = [(final.time_s, *row[: len(COLUMNS) - 1]) for final in finals for row in final.rows]
    return np.array(rows, float).reshape(-1, len(COLUMNS))


def finish_run(emulation: "Emulation") -> Run:
    site, world = emulation.site, emulation.world
    track, air = track_array(emulation.track), emulation.air.finish(emulation.spec)
    scored = smoothed = None
    if world.truth is not None:
        tags = np.unique(world.readings.tag)
        scored = score(track, world.truth, site.period_s, tags)
        if emulation.smoothed:
            smoothed = score(track_array(emulation.smoothed), world.truth, site.period_s, tags)
    return Run(
        site=site,
        layout=emulation.layout,
        seed=emulation.seed,
        duration_s=world.duration_s,
        summary=summarise(emulation, air, track, scored, smoothed),
        track=track,
        finals=emulation.track,
        smoothed=emulation.smoothed,
        score=scored,
        truth=world.truth,
        true_velocity_m_s=true_velocities_m_s(world.movers, world.truth) if world.truth else None,
        readings=world.readings,
        tag_names=world.tag_names,
        air=air,
        serial=bytes(emulation.serial),
    )

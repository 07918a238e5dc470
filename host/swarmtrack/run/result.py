"""A finished run."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from swarmtrack_emulator.sensing import Samples

from ..gateway.core import Final
from ..site import Layout, Site
from ..site.recording import Truth
from ..site.rooms import OUTSIDE
from ..writing.notebook import data_frame, html_table
from .air import Air, AirLog
from .rows import as_truth
from .scoring import Score, score_rows
from .spool import ByteSpool, Spool
from .summary import summarise
from .tables import columns_of
from .targets import true_velocities_m_s
from .track_log import TrackLog
from .world import World

if TYPE_CHECKING:
    from pandas import DataFrame

    from ..writing.picture import Picture
    from .emulation import Emulation


@dataclass(frozen=True)
class Run:
    """The logs are spooled. Each cached property brings a whole one into memory, when it is first used."""

    site: Site
    layout: Layout
    seed: int
    summary: dict[str, Any]  # as in summary.json
    score: Score | None  # where there is truth
    world: World
    tag_boards: list[int]  # the ids of those that were on air
    velocity_rows: Spool
    track_log: TrackLog
    smoothed_log: TrackLog
    room_rows: Spool  # see `RoomLog`
    air_log: AirLog
    serial_log: ByteSpool

    def __repr__(self) -> str:
        from .terminal import accuracy, headline

        return f"<Run of {headline(self.summary)}: {accuracy(self.summary)}>"

    def _repr_html_(self) -> str:
        from .terminal import headline, summary_lines

        return html_table(headline(self.summary), (), summary_lines(self.summary).items())

    def table(self, name: str = "track") -> "DataFrame":
        """One of track, smoothed, truth, rooms, readings, air and nodes."""
        return data_frame(columns_of(self, name))

    def plot(self) -> "Picture":
        """What report.png shows."""
        from .report import report

        return report(self)

    @property
    def duration_s(self) -> float:
        return self.world.duration_s

    @property
    def tag_names(self) -> dict[int, str]:
        """Of the tags and targets that a recording gives as names."""
        return self.world.tag_names

    @cached_property
    def track(self) -> NDArray[np.float64]:
        """A row for each row of track.csv, with the same columns."""
        return self.track_log.rows.rows()

    @cached_property
    def finals(self) -> list[Final]:
        """The same rows as the gateway gave them, clouds included."""
        return self.track_log.finals()

    @cached_property
    def truth(self) -> Truth | None:
        return self.world.truth

    @cached_property
    def true_velocity_m_s(self) -> NDArray[np.float64] | None:
        """A row for each of the truth's."""
        return None if self.world.truth_rows is None else self.velocity_rows.rows()

    @cached_property
    def readings(self) -> Samples:
        return self.world.readings

    @cached_property
    def air(self) -> Air:
        return self.air_log.whole()

    @cached_property
    def serial(self) -> bytes:
        return self.serial_log.read()


def track_array(finals: list[Final]) -> NDArray[np.float64]:
    """A gateway's rows in the form of `Run.track`."""
    log = TrackLog()
    log.record(finals)
    return log.rows.rows()


def finish_run(emulation: "Emulation") -> Run:
    site, world = emulation.site, emulation.world
    scored = smoothed = None
    if world.truth_rows is not None:
        building = emulation.layout.building
        can_go_out = building is not None and bool(building.connected[OUTSIDE].any())
        score = partial(
            score_rows,
            truth=world.truth_rows,
            period_s=site.period_s,
            tags=world.tags,
            indoors_only=can_go_out,
        )
        scored = score(emulation.track.rows)
        if emulation.smoothed.rows:
            smoothed = score(emulation.smoothed.rows)
    truth_chunks = world.truth_rows.chunks() if world.truth_rows else ()
    return Run(
        site=site,
        layout=emulation.layout,
        seed=emulation.seed,
        summary=summarise(emulation, scored, smoothed),
        score=scored,
        world=replace(world, sensors=[], movers=[]),  # their functions would keep a run from being pickled
        tag_boards=[board.id for board in emulation.network.tags],
        velocity_rows=Spool.of(
            2, (true_velocities_m_s(world.movers, as_truth(rows)) for rows in truth_chunks)
        ),
        track_log=emulation.track,
        smoothed_log=emulation.smoothed,
        room_rows=emulation.rooms.rows,
        air_log=emulation.air,
        serial_log=emulation.serial,
    )

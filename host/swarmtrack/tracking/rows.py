"""What the gateway asks of a scheme: turn its reports into rows."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol


@dataclass(frozen=True)
class Cloud:
    """The shape of an estimate, for display. Points are in metres."""

    points: list[tuple[float, float]]
    contour: list[tuple[float, float]]
    shares: list[float]  # of the nine regions, row by row from the least x and y
    bound_m: tuple[float, float]  # half the middle region's width and height


class Row(NamedTuple):
    """One target at one period, in metres and seconds."""

    target: int  # the tag, or a number for an anonymous track, which the gateway turns into a lasting id
    x: float
    y: float
    vx: float
    vy: float
    sxx: float
    sxy: float
    syy: float
    cloud: Cloud | None = None
    tagged: bool | None = None  # whether `target` is a tag; None leaves that to whether the site has tags
    room: str | None = None  # its name, on a site with rooms; None outside them all
    room_probability: float = 0.0
    floor: int = 0
    gone_out: bool = False  # it has left by an outer door; the rest of the row is where it was last
    unheard_s: float = 0.0  # since its last reading, where the tracker knows

    @classmethod
    def without_place(cls, target: int, tagged: bool) -> "Row":
        """For a site of rooms without positions."""
        nan = math.nan
        return cls(target, nan, nan, nan, nan, nan, nan, nan, tagged=tagged)

    @property
    def has_place(self) -> bool:
        return math.isfinite(sum(self[1:8]))


def too_many_targets(max_targets: int) -> str:
    return f"a target is not tracked, since tracking.max_targets is {max_targets}"


class Tracker(Protocol):
    """Deterministic, with a memory of a few hundred periods at most. Periods are the network's.

    One with tables that can fill has `overflows`, a Counter of what it turned away. Each key is a sentence
    for the log that names the limit. The gateway empties it. One that learns the site has `learnt`, as JSON
    values, and `recall(learnt)`, by which the gateway hands that to its successor.
    """

    def on_report(self, kind: int, payload: bytes, period: int) -> None:
        """A report that reached the sink in `period`; it may be late or a duplicate.

        A malformed one raises IndexError or ValueError and changes nothing.
        """

    def rows(self, period: int) -> list[Row]:
        """The final rows of a period, from no reading later than it. Called once for each, in order."""

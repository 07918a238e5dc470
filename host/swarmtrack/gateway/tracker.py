"""What the gateway asks of a scheme: turn its reports into rows."""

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

    target: int  # the tag, or the track's id where targets are anonymous
    x: float
    y: float
    vx: float
    vy: float
    sxx: float
    sxy: float
    syy: float
    cloud: Cloud | None = None


class Tracker(Protocol):
    """Deterministic and picklable, with bounded state. Periods are the network's."""

    def on_report(self, kind: int, payload: bytes, period: int) -> None:
        """A report that reached the sink in `period`; it may be late or a duplicate.

        A malformed one raises IndexError or ValueError and changes nothing.
        """

    def rows(self, period: int) -> list[Row]:
        """The final rows of a period, from no reading later than it. Called once for each, in order."""

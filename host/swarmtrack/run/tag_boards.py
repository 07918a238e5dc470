"""The tag boards of a run, and how they move with their targets.

For the radio a tag is where the truth has it at the nearest period's start. A replay has that truth too, so
its packets reach the same boards.
"""

import math

from swarmtrack_emulator.board import VirtualBoard
from swarmtrack_emulator.medium import AWAY, Place
from swarmtrack_emulator.network import Network

from ..site import Site
from ..site.tags import Tag
from .rows import TARGET_COLUMN, TRUTH_WIDTH
from .spool import Spool
from .true_places import WINDOW_PERIODS, Places, TruePlaces
from .world import World


def carried_tags(site: Site, world: World) -> list[Tag]:
    """The site's tag boards that a target carries. The others are not in the run."""
    carried = {mover.tag for mover in world.movers}
    if site.recording and site.recording.tags and world.truth_rows:
        carried = set(site.recording.tags).intersection(world.truth_rows.distinct(TARGET_COLUMN).tolist())
    return [tag for tag in site.tag_boards if tag.id in carried]


class TagMotion:
    """While the network forms, a tag waits where its target will enter. Then it is away while that is."""

    def __init__(self, network: Network, world: World, period_s: float) -> None:
        self._network = network
        self._period_s = period_s
        self.until_s = math.inf  # after which tags stay where they are
        self.follow(world)
        for board in network.tags:
            if board.id in self._truth.targets:
                self._put(board, *self._truth.first_place(board.id))
        if network.tags:
            self._await_period(0)

    def follow(self, world: World) -> None:
        """Take the places from this world from now on."""
        truth_rows = world.truth_rows if self._network.tags else None
        self._truth = TruePlaces(truth_rows or Spool(TRUTH_WIDTH), self._period_s)
        self._held: tuple[range, Places] | None = None

    def _await_period(self, period: int) -> None:
        self._network.loop.call_at((period - 0.5) * self._period_s, self._move, period)

    def _move(self, period: int) -> None:
        if period * self._period_s > self.until_s:
            return
        places = self._places(period)
        for board in self._network.tags:
            self._put(board, *places.get(board.id, (AWAY, 0)))
        self._await_period(period + 1)

    def _put(self, board: VirtualBoard, place_m: Place, floor: int) -> None:
        """On a site without positions, every board is at the origin."""
        is_unplaced = place_m is not AWAY and math.isnan(place_m[0])
        self._network.medium.move(board, (0, 0) if is_unplaced else place_m, floor)

    def _places(self, period: int) -> dict[int, tuple[Place, int]]:
        if self._held is None or period not in self._held[0]:
            periods = range(period, period + WINDOW_PERIODS)
            self._held = (periods, self._truth.during(periods))
        places = self._held[1]
        rows = slice(*places.period.searchsorted([period, period + 1]))
        columns = (column[rows].tolist() for column in (places.target, places.xy_m, places.floor))
        return {target: ((x_m, y_m), floor) for target, (x_m, y_m), floor in zip(*columns, strict=True)}

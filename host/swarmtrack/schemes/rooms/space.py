"""Where a tag can be, as cells, and what lies between a place and a node."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ...site.layout import Layout
from ...site.model import Site
from ...site.survey import Survey
from ..central.mixture import Flags, Floats, Indices

NO_SPOT = -1


class Places(NamedTuple):
    """One entry for each place. On a site without positions only `floor`, `room` and `spot` count."""

    xy_m: Floats
    z_m: Floats  # above its own floor
    floor: NDArray[np.int64]
    room: NDArray[np.int64]
    spot: NDArray[np.int64]  # the index of the node that it is beside, or a later number for a surveyed spot

    @classmethod
    def of_nodes(cls, layout: Layout) -> "Places":
        return cls(layout.off_wall_m, layout.z_m, layout.floor, layout.room, np.arange(len(layout.ids)))

    @classmethod
    def of_survey(cls, site: Site, layout: Layout, survey: Survey) -> "Places":
        """Its spots."""
        assert layout.building is not None
        count = len(survey.room)
        floors, spots = layout.building.room_floors[survey.room], len(layout.ids) + np.arange(count)
        return cls(survey.xy_m, np.full(count, site.motion.height_m), floors, survey.room, spots)

    @classmethod
    def join(cls, *parts: "Places") -> "Places":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def take(self, which: Indices | Flags) -> "Places":
        return Places._make(column[which] for column in self)

    @property
    def size(self) -> int:
        return len(self.room)


class Space(ABC):
    """The methods that take places and nodes broadcast the one against the other."""

    cells: Places
    has_positions: bool
    carried = 0.0  # of the difference between two cells' levels, the share that a step leaves to come later
    doubt = 1.0  # a factor on the lasting errors
    certainty = 1.0  # the power of the rooms' odds that real recordings bear out
    cell_m: float  # the side of one

    def __init__(self, layout: Layout) -> None:
        assert layout.building is not None
        self.layout = layout
        self.building = layout.building
        self.nodes = Places.of_nodes(layout)

    def seats(self, places: Places) -> Floats:
        """How likely a long stay is at each, against an ordinary place."""
        return np.ones(places.size)

    @property
    @abstractmethod
    def wall_count(self) -> int: ...

    @abstractmethod
    def distance_m(self, places: Places, nodes: Indices) -> Floats: ...

    @abstractmethod
    def walls(self, places: Places, nodes: Indices, weights: Floats) -> Floats:
        """The sum of the weights of the walls between. `weights` has an entry or a row for each wall."""

    @abstractmethod
    def likeness(self, these: Places, those: Places) -> Floats:
        """For each pair, the correlation of the shadows that furniture and reflections cast on a node."""

    @abstractmethod
    def around(self, node: int) -> Indices:
        """In order, the cells that a tag may be in while this node hears it best."""

    @abstractmethod
    def steps(self, cells: Indices, stride_m: float) -> sparse.csr_array:
        """The chances of a walker's next step among these cells, to each row from each column."""

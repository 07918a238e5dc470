"""People in a building. A day is squeezed into half an hour, so that a short run holds all of it."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from .motion import Route
from .nearby import Floats, Indices

WALKING_M_S = (0.7, 1.2)  # each person's pace indoors is drawn from this span
STAIR_S = 6.0  # for each storey: half of it at the foot, and half at the head
SEATS = 4  # the places where a person stays, in each room

# What a person does, and the least and most time that it takes. Each round has a new order, and a sleep.
SIT_S, FETCH_S, PAUSE_S, SLEEP_S, ERRAND_S = (60, 240), (15, 60), (5, 20), (420, 720), (150, 300)
ROUND = ("sit", "sit", "sit", "sit", "fetch", "fetch", "fetch", "potter", "potter", "go out")


class Spot(NamedTuple):
    x_m: float
    y_m: float
    floor: int
    by_stair: bool = False  # whether that is how a walk gets here


class House(Protocol):
    @property
    def areas_m2(self) -> Floats:
        """Of each room; 0 for one that nobody can enter."""

    @property
    def elsewhere(self) -> Sequence[Spot]:
        """Places outside, beyond the sensors' reach. There are none without an outer door."""

    def spot_in(self, room: int, random: np.random.Generator) -> Spot: ...

    def way(self, start: Spot, end: Spot) -> list[Spot]:
        """The corners of the shortest walk, its ends included."""


class Walk(Route):
    """A route that knows its floors. `waits_s` are at each spot in turn."""

    def __init__(self, spots: Sequence[Spot], speed_m_s: float, waits_s: Sequence[float]) -> None:
        times_s, time_s = [0.0, waits_s[0]], waits_s[0]
        knots = [spots[0]] * 2
        for (last, spot), wait_s in zip(pairwise(spots), waits_s[1:], strict=True):
            if climb_s := STAIR_S * max(abs(spot.floor - last.floor), spot.by_stair):
                times_s += [time_s + climb_s / 2] * 2
                knots += [last, spot]
            time_s += climb_s or math.dist(last[:2], spot[:2]) / speed_m_s
            times_s += [time_s, time_s + wait_s]
            knots += [spot, spot]
            time_s += wait_s
        self.times_s, self.duration_s = np.array(times_s), time_s
        self.places_m, self._floors = np.array(knots, float)[:, :2], np.array([knot.floor for knot in knots])

    @classmethod
    def through(
        cls, house: House, stops: Sequence[Spot], speed_m_s: float, waits_s: Sequence[float]
    ) -> "Walk":
        """From stop to stop, by the doors and stairs."""
        way = cache(house.way)
        spots, all_waits_s = [stops[0]], [waits_s[0]]
        for (last, stop), wait_s in zip(pairwise(stops), waits_s[1:], strict=True):
            corners = way(last, stop)[1:]
            spots += corners
            all_waits_s += [0.0] * (len(corners) - 1) + [wait_s]
        return cls(spots, speed_m_s, all_waits_s)

    def floor_at(self, times_s: Floats) -> Indices:
        return np.asarray(self._floors[(self.times_s.searchsorted(times_s, "right") - 1).clip(0)])


class Resident:
    """Sits, fetches things, potters about, sleeps and goes out. Larger rooms are used more."""

    def __init__(self, house: House, bedroom: int | None, random: np.random.Generator) -> None:
        self._house = house
        self._random = random
        self._shares = house.areas_m2 / house.areas_m2.sum()
        self._seats = {
            room: [house.spot_in(room, random) for _ in range(SEATS)]
            for room in np.flatnonzero(self._shares).tolist()
        }
        self._bed = self._any_seats()[0] if bedroom is None else self._seats[bedroom][0]
        self.pace_m_s = random.uniform(*WALKING_M_S)

    def live(self, start: Spot | None, duration_s: float, speed_m_s: float, slowness: float) -> Walk:
        """`slowness` stretches each stay."""
        stops, waits_s = [start or self._any_seats()[0]], [self._random.uniform(*FETCH_S) * slowness]
        stayed_s = waits_s[0]
        while stayed_s < duration_s:
            activities = self._random.permutation(ROUND).tolist()
            # Late, so that a short run is not slept through.
            activities.insert(self._random.integers(len(ROUND) // 2, len(ROUND) + 1), "sleep")
            for activity in activities:
                for spot, span_s in self._stays(activity):
                    stops.append(spot)
                    waits_s.append(self._random.uniform(*span_s) * slowness)
                    stayed_s += waits_s[-1]
        walk = Walk.through(self._house, stops, speed_m_s, waits_s)
        walk.duration_s = duration_s
        return walk

    def _stays(self, activity: str) -> list[tuple[Spot, tuple[int, int]]]:
        seats, elsewhere = self._any_seats(), self._house.elsewhere
        if activity == "sleep":
            return [(self._bed, SLEEP_S)]
        if activity == "go out" and elsewhere:
            return [(elsewhere[int(self._random.integers(len(elsewhere)))], ERRAND_S)]
        if activity == "potter":
            return [(seat, PAUSE_S) for seat in seats]
        return [(seats[0], FETCH_S if activity == "fetch" else SIT_S)]

    def _any_seats(self) -> list[Spot]:
        """Those of one room, in any order."""
        seats = self._seats[int(self._random.choice(len(self._shares), p=self._shares))]
        return [seats[number] for number in self._random.permutation(SEATS)]

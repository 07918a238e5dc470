"""Follows every tag by signal strength, on a radio map that the nodes' own links keep up to date."""

import math
from collections import Counter

import numpy as np

from ...site.layout import Layout
from ...site.model import Site
from ...site.rooms import OUTSIDE
from ...site.survey import Survey
from ..central.evidence import Observation
from ..central.tracker import MAX_TAGS, too_many_tags
from .atlas import Atlas
from .floor_grid import FloorGrid
from .hearing import Hearing
from .links import Links
from .radio_map import USUAL_EXPONENT, Heard, RadioMap
from .room_graph import RoomGraph
from .space import Places, Space
from .tag import Pace, Tag

LEAST_STEP_S = 0.5  # signal strength shows nothing new in less
WALKING_M_S = 1.5  # the top speed, where the site gives none
STRIDE_M = 0.9  # the deviation of a second's walk along one axis, at that speed
MOST_STRIDE_M = 5.0  # a longer one crosses a house
USUAL_SIGMA_DB = 6.0  # of a level that is worked out from another kind of reading
SURVEYED_DOUBT = 0.76  # of the lasting errors, what a survey of every room leaves
SURVEYED_STRIDE = 0.75  # long strides also let the filter out of places to which a wrong law has led it
FORGET_S = 900.0  # a tag that is quiet for longer starts afresh


def space_of(site: Site, layout: Layout, survey: Survey) -> Space:
    return (
        FloorGrid(site, layout)
        if site.has_positions
        else RoomGraph(layout, Places.of_survey(site, layout, survey))
    )


class Signals:
    def __init__(
        self, site: Site, layout: Layout, listeners: list[int], survey: Survey, overflows: Counter[str]
    ) -> None:
        """`listeners` are the nodes whose readings it will be given."""
        self.tags: dict[int, Tag] = {}
        self._site, self._overflows = site, overflows
        self._space = space_of(site, layout, survey)
        is_surveyed = site.has_positions and np.isin(self._space.cells.room, [*survey.room, OUTSIDE]).all()
        self._doubt = SURVEYED_DOUBT if is_surveyed else self._space.doubt
        self._surveyed = Heard.of_survey(site, layout, survey)
        self._pace = Pace(site.period_s, site.period_s * math.ceil(LEAST_STEP_S / site.period_s))
        is_stated = "max_speed_m_s" in site.motion.model_fields_set
        pace = site.motion.max_speed_m_s / WALKING_M_S if is_stated else 1
        stride_m = min(STRIDE_M * math.sqrt(pace * self._pace.step_s), MOST_STRIDE_M)
        stride_m *= SURVEYED_STRIDE if is_surveyed else 1
        self._atlas = Atlas(self._space, listeners, RadioMap(site, self._space, self._surveyed), stride_m)

    def learn(self, links: Links) -> None:
        senders, hearers, levels = links.columns()
        heard = Heard.of_links(self._space, senders, hearers, levels)
        self._atlas.redraw(RadioMap(self._site, self._space, self._surveyed.joined(heard)))

    def step(self, by_tag: dict[int, list[Observation]], now_s: float) -> dict[int, Tag]:
        """Takes the next period, and gives the tags that have a row in it."""
        for number, readings in by_tag.items():
            levels = [(reading.node, _level_db(reading)) for reading in readings]
            if number in self.tags:
                self.tags[number].hearing.add(levels, now_s)
            elif len(self.tags) >= MAX_TAGS:
                self._overflows[too_many_tags()] += 1
            else:
                law = readings[0].law
                hearing = Hearing(law.sensor.level_sigma if law.is_vague else USUAL_SIGMA_DB, levels, now_s)
                self.tags[number] = Tag(number, self._atlas, self._pace, hearing, self._doubt)
        heard = {number: tag for number, tag in self.tags.items() if tag.step(now_s)}
        self.tags = {
            number: tag for number, tag in self.tags.items() if now_s - tag.hearing.heard_s < FORGET_S
        }
        return heard


def _level_db(reading: Observation) -> float:
    """On the radio map's scale. Without positions, other kinds say only how near their node a target is."""
    law = reading.law
    if law.is_vague:
        return reading.level - law.sensor.offset
    distance_m = law.distance_m(reading.level) if law.sensor.has_level else law.sensor.reach_m / 2
    return -10 * USUAL_EXPONENT * math.log10(max(distance_m, law.floor_m))

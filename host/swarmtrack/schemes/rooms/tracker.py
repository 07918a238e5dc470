"""Turns the readings of a site with rooms into one row for each target.

Signal strength goes to a grid filter for each tag (signals.py), and all else to the filter of `central`
(sharp.py). Anonymous tracks become bodies (bodies.py). One that bears a tag lends it its place (naming.py).
"""

from collections import Counter, defaultdict

import numpy as np

from swarmtrack_protocol.kinds import READINGS
from swarmtrack_protocol.messages.readings import decode_readings
from swarmtrack_protocol.messages.rooms import HEARD

from ...site.layout import Layout
from ...site.model import Site
from ...site.survey import Survey, load_survey
from ...tracking.rows import Row
from ...wire.format import WireFormat
from ...wire.timing import guard_ms
from ..central.evidence import Observation
from ..central.inbox import Inbox
from .bodies import Bodies, Body
from .links import Learnt, Links
from .naming import Naming
from .sharp import RoomCounts, SharpTracks
from .signals import Signals
from .tag import Tag

SHARP_M2 = 0.25  # a track with less spread gains nothing from signal strength
UNTAGGED_SIGNAL = 0  # the number of a target that is heard without a tag; bodies count from 1

_ByTag = dict[int, list[Observation]]


class RoomsTracker:
    def __init__(self, site: Site, layout: Layout, units: WireFormat, survey: Survey | None = None) -> None:
        """`survey` stands in for the site's own."""
        assert layout.building is not None
        self.overflows: Counter[str] = Counter()
        self.inbox = Inbox(site, layout, units, guard_ms(site), self.overflows)
        self._site = site
        self._links = Links(layout)
        sensors = {
            node: site.sensor_table[table] for node, table in enumerate(layout.sensor.tolist()) if node
        }
        if site.has_positions:
            listeners = [node for node, sensor in sensors.items() if sensor.is_vague]
            sharp = [node for node, sensor in sensors.items() if not sensor.is_vague]
        else:
            listeners = [node for node, sensor in sensors.items() if not sensor.locates] or list(sensors)
            sharp = [node for node, sensor in sensors.items() if sensor.locates]
        self._listeners, self._sharp_nodes = set(listeners), set(sharp)
        survey = load_survey(site, layout) if survey is None else survey
        self._signals = Signals(site, layout, listeners, survey, self.overflows) if listeners else None
        kind = SharpTracks if site.has_positions else RoomCounts
        self._sharp = kind(site, layout, np.array(sharp, np.intp), self.overflows)
        self._bodies = Bodies(layout.building, site.has_positions)
        self._naming = Naming(layout.building.names, site.period_s, site.has_positions)
        self._names: dict[Body, int] = {}

    @property
    def learnt(self) -> Learnt:
        return self._links.plain()

    def recall(self, learnt: Learnt) -> None:
        self._links.recall(learnt)

    def on_report(self, kind: int, payload: bytes, period: int) -> None:
        if kind == READINGS:
            self.inbox.add(*decode_readings(payload, period), period)
        elif kind == HEARD:
            self._links.on_report(payload)

    def rows(self, period: int) -> list[Row]:
        now_s = period * self._site.period_ms / 1000
        by_signal, by_sharp = self._sorted(self.inbox.due(period))
        tags: dict[int, Tag] = {}
        if self._signals:
            if self._links.take_turn(now_s):
                self._signals.learn(self._links)
            tags = self._signals.step(by_signal, now_s)
        tracks = self._sharp.step(by_sharp, now_s)
        self._bodies.step([row for row in tracks if not row.tagged], now_s)
        borne, anonymous = self._name_bodies(tags)
        by_tag = {number: tag.row(borne.get(number)) for number, tag in tags.items()}
        for row in tracks:
            if row.tagged:
                by_tag[row.target] = _best_of(row, tags.get(row.target))
        if untagged := by_tag.pop(0, None):
            anonymous.append(untagged._replace(target=UNTAGGED_SIGNAL, tagged=False))
        return [by_tag[tag] for tag in sorted(by_tag)] + anonymous

    def _sorted(self, by_tag: _ByTag) -> tuple[_ByTag, _ByTag]:
        """The readings for the grid filters, and those for `central`'s."""
        by_signal: _ByTag = defaultdict(list)
        by_sharp: _ByTag = defaultdict(list)
        for tag, readings in by_tag.items():
            for reading in readings:
                if reading.node in self._sharp_nodes and (self._site.has_positions or not tag):
                    by_sharp[tag].append(reading)
                elif reading.node in self._listeners:
                    by_signal[tag].append(reading)
        return by_signal, by_sharp

    def _name_bodies(self, tags: dict[int, Tag]) -> tuple[dict[int, Row], list[Row]]:
        """The rows of the bodies that bear a tag, by tag, and those of the others."""
        were_named, self._names = self._names, self._naming.step(self._bodies.present, tags)
        # One that was only held, and whose tag has gone elsewhere, went with it.
        self._bodies.present = [
            body
            for body in self._bodies.present
            if body.is_seen or body in self._names or were_named.get(body) not in tags
        ]
        borne, anonymous = {}, []
        for body in self._bodies.present:
            tag, row = self._names.get(body), body.row
            if not self._site.has_positions:
                row = Row(*Row.without_place(body.number, False)[:10], *row[10:])
            if tag is None:
                anonymous.append(row._replace(target=body.number))
            elif body.is_seen or body.is_still:
                borne[tag] = row
        return borne, anonymous


def _best_of(sharp: Row, heard: Tag | None) -> Row:
    """Of a tag that both kinds of sensor follow."""
    return sharp if heard is None or sharp.sxx + sharp.syy < SHARP_M2 else heard.sharpened(sharp)

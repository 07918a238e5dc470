"""What the gateway asks of a scheme's `Tracker`, and the lasting ids that it gives to the tracker's `Row`s.

A tracker counts its targets as it likes, and begins again whenever it is made anew. In the track a tag keeps
its own id, and an anonymous target gets one that no earlier target has had.
"""

from operator import attrgetter

from ..limits import MAX_TAG
from ..site import Site
from ..tracking.rows import Cloud, Row, Tracker

__all__ = ["Cloud", "Ids", "Row", "Tracker"]  # a plug-in's tracker needs all but Ids

FIRST_ID_BESIDE_TAGS = MAX_TAG + 1
REMEMBERED_TARGETS = 4096  # beyond those present; one that returns after so many others gets a new id


def _has_tags(site: Site) -> bool:
    named = any(sensor.driver and sensor.driver.addresses for sensor in site.sensor_table)
    by_radio = any(sensor.has_tag for sensor in site.sensor_table)
    return named or by_radio or any(target.tag for target in (site.target, *site.targets) if target)


class Ids:
    def __init__(self, site: Site) -> None:
        # A described tag has its id from the start, so that no stranger bears its name.
        self.next_id = FIRST_ID_BESIDE_TAGS if site.tags else 1
        self._least_id = self.next_id
        self.given: dict[int, int] = {}  # by the present tracker's own numbers
        self._tags: set[int] = set()
        self._tagged_unless_told = _has_tags(site)

    def recall(self, stored_ids: dict[int, int], next_id: int) -> None:
        """After a replay: the ids that were given in it, each with the stored one that it stands for."""
        self.given = {number: stored_ids[own] for number, own in self.given.items() if own in stored_ids}
        self.next_id = max(next_id, self._least_id)
        self._tags.clear()

    def is_tagged(self, row: Row) -> bool:
        return self._tagged_unless_told if row.tagged is None else row.tagged

    def name(self, rows: list[Row]) -> list[Row]:
        """One period's rows under their lasting ids."""
        given = self.given
        for row in rows:
            if row.tagged is not False and row.target not in self._tags and self.is_tagged(row):
                self._make_way(row.target)
        for row in rows:
            if given.get(row.target) != row.target and not (row.tagged or self.is_tagged(row)):
                return sorted((self._named(row, rows) for row in rows), key=attrgetter("target"))
        return rows

    def _named(self, row: Row, rows: list[Row]) -> Row:
        if self.is_tagged(row):
            return row
        return tuple.__new__(Row, (self.given.get(row.target) or self._give(row.target, rows), *row[1:]))

    def _make_way(self, tag: int) -> None:
        self._tags.add(tag)
        self.next_id = max(self.next_id, FIRST_ID_BESIDE_TAGS)
        for number in [number for number, target in self.given.items() if target == tag]:
            del self.given[number]

    def _give(self, number: int, rows: list[Row]) -> int:
        if len(self.given) >= REMEMBERED_TARGETS + len(rows):
            present = {row.target for row in rows}
            oldest = next(key for key in self.given if key not in present)
            del self.given[oldest]
        self.given[number] = self.next_id
        self.next_id += 1
        return self.given[number]

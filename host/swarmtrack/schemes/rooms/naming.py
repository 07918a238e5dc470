"""Which anonymous body bears which tag.

The tags' filters never see the radars, so their evidence stays independent, and a wrong pairing can end.
"""

import math

import numpy as np

from ...tracking.rows import Row
from .bodies import Body
from .tag import Tag

# A pair's score is the recent mean of the log odds that the body bears the tag, against its bearing none.
STRANGERS_PER_M2 = 0.002  # about one body in twenty has no tag, and a radar sees some 25 m²
STRANGERS_PER_ROOM = 0.1  # the same, on a site without positions
LEAST_NATS = -4.0  # of one period: signal strength is at times far off
MOVING_MEMORY_S = 3.0
STILL_MEMORY_S = 30.0  # errors last while nobody moves; how two people came in tells more than where they sit
UNLIKE_MOTION = 0.3  # the odds of a pair of which one walks and the other sits; signals show a walk late
KEEPING_NATS = 0.5  # for the pairs that there are, so that names do not flicker


class Naming:
    def __init__(self, room_names: list[str], period_s: float, has_positions: bool) -> None:
        self._rooms = {name: room for room, name in enumerate(room_names)}
        self._period_s, self._has_positions = period_s, has_positions
        self._scores: dict[tuple[Body, int], tuple[float, int]] = {}  # with the count of periods
        self._tags: dict[Body, int] = {}

    def step(self, bodies: list[Body], tags: dict[int, Tag]) -> dict[Body, int]:
        """The tag of each body that bears one, given the tags that are being heard."""
        self._scores = {
            (body, number): self._score(body, tag) for body in bodies for number, tag in tags.items()
        }
        if not self._scores:
            self._tags = {}
            return {}
        from scipy.optimize import linear_sum_assignment  # slow to import, and most sites do without

        numbers = list(tags)
        nats = np.array(
            [
                [self._scores[body, tag][0] + KEEPING_NATS * (self._tags.get(body) == tag) for tag in numbers]
                for body in bodies
            ]
        )
        pairs = zip(*linear_sum_assignment(nats.clip(0), maximize=True), strict=True)
        self._tags = {bodies[body]: numbers[tag] for body, tag in pairs if nats[body, tag] > 0}
        return self._tags

    def _score(self, body: Body, tag: Tag) -> tuple[float, int]:
        row = body.row if self._has_positions else Row.without_place(body.number, False)
        density = tag.density(row, self._rooms.get(body.row.room or "", len(self._rooms)))
        strangers = STRANGERS_PER_M2 if self._has_positions else STRANGERS_PER_ROOM
        alike = 1 - tag.walking if body.is_still else tag.walking
        odds = density / strangers * (alike + UNLIKE_MOTION * (1 - alike))
        nats = math.log(odds + math.exp(LEAST_NATS))
        score, count = self._scores.get((body, tag.tag), (0.0, 0))
        moving = tag.walking if body.is_still else 1
        share = -math.expm1(-self._period_s * (moving / MOVING_MEMORY_S + 1 / STILL_MEMORY_S))
        return score + max(share, 1 / (count + 1)) * (nats - score), count + 1

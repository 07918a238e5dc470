"""The input and first hidden layers (CSIFP, 3.1 and 4.3.1): who takes part, and which readings are news.

A period runs, from the clocks' tolerance on: an eighth for elections, three eighths for members' data, a
sixteenth of grace, and the rest for the head to filter, report and hand over.
"""

from swarmtrack_protocol.link.health import SECOND_TAG
from swarmtrack_protocol.messages.csifp import DATA, DATA_DEGRADE, encode
from swarmtrack_protocol.native import const

from ...scheme import FIRST_SCHEME_TIMER, Scheme

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...roles.node import Node

DATA_TIMER = FIRST_SCHEME_TIMER
MAX_HELD_PERIODS = const(8)  # bounds the harm of a lost message


class Member(Scheme):
    """Sends each reading near the target to the sink. Subclasses send it to a head."""

    def __init__(self, node: "Node") -> None:
        super().__init__(node)
        self.step = self.distance = -1  # of the reading in hand
        self._waiting = False
        self._tag = self._tag_step = 0  # of the last tagged reading
        self._sent_step = self._sent_distance = self._next_distance = -1

    def until(self, step: int, sixteenths: int) -> int:
        settings = self.node.settings
        return self.node.clock.until(step, settings.guard_ms + (settings.talk_ms * sixteenths >> 4))

    def on_reading(self, tag: int, level: int, bearing: int) -> None:
        node = self.node
        distance = node.sensor.distance(level)
        if distance > node.sensor.reach * node.settings.tuning["member_share"] >> 10:  # eq. 7
            return
        step = node.clock.reading_period()
        if tag:
            if step == self._tag_step and tag != self._tag:
                node.turn_away(SECOND_TAG)
            self._tag = tag
            self._tag_step = step
        if self._waiting and step == self.step + 1:
            self._next_distance = distance  # the last step's reading has yet to go
        else:
            self._take(step, distance)

    def _take(self, step: int, distance: int) -> None:
        self.distance = distance
        if step != self.step:
            self.step = step
            self.on_candidate()

    def on_candidate(self) -> None:
        """This node has its first reading for a new step."""
        node = self.node
        self._waiting = True
        delay_ms = self.until(self.step, 2) + node.random.below(3 * node.settings.talk_ms >> 3)
        node.board.set_timer(DATA_TIMER, delay_ms)

    def on_timer(self, timer: int) -> None:
        self._waiting = False
        self.send_data()
        if self._next_distance >= 0:
            self._take(self.step + 1, self._next_distance)
            self._next_distance = -1

    def send_data(self) -> None:
        kind, payload = self.data_message()
        self.node.tree.report(kind, payload)

    def forget_sent(self) -> None:
        self._sent_step = -1

    def data_message(self) -> "tuple[int, bytes]":
        """The reading, or word that it is within theta1 of the last one sent."""
        node = self.node
        settings = node.settings
        battery = node.board.battery()
        age = self.step - self._sent_step
        if (
            0 < age < MAX_HELD_PERIODS
            and abs(self.distance - self._sent_distance) < settings.tuning["theta1"]
        ):
            return DATA_DEGRADE, encode(DATA_DEGRADE, self.step, age, node.id, (battery,))
        self._sent_step = self.step
        self._sent_distance = self.distance
        values = (
            settings.x,
            settings.y,
            self.distance,
            min(node.sensor.sigma(self.distance), 65535),
            battery,
        )
        return DATA, encode(DATA, self.step, 0, node.id, values)

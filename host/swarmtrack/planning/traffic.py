"""What a period asks of the boards when all the named tags, or one target, stay in one place.

That is the worst case: no leader hands over, so none has a rest. Sizes and counts are those of `air.csv`.
"""

import math
from dataclasses import dataclass

from swarmtrack_protocol.messages.frugal import MAX_QUESTIONS
from swarmtrack_protocol.messages.readings import MAX_READINGS

from ..schemes import find_scheme
from ..schemes.frugal.spec import tracks_per_node
from ..site import Layout, Site
from ..wire.tag_calls import CALL_BYTES
from ..wire.timing import board_times, notice_ms, slot_ms

# A packet's size, as so many bytes and so many more for each target in it.
QUESTION_BYTES = (9, 4)
ANSWER_BYTES = (8, 3)
ESTIMATE_BYTES = (9, 11)
STREAM_BYTES = (13, 5)
ACK_BYTES = 12
BEACON_BYTES = 32
SEARCH_PERIODS = 48  # between a tag's searches, on average; each makes the boards round it beacon
MOST_ASKED = 8  # nodes in one question
SHARED_HOPS = 3  # so many hops in a row are within earshot of each other
PLANNING_SHARE = 1 / 3  # of an estimate's time, for choosing whom to ask
SINK_RELAYS = 2  # stamping a report and writing it to the gateway takes as long as relaying so many
REPORT_SLOTS = 2  # for a report and its acknowledgement

Packets = list[int]  # their sizes in bytes


@dataclass(frozen=True)
class Work:
    """Of one board in a period."""

    board: str  # as a message names it
    sent: Packets
    computing_ms: float
    waiting_ms: float = 0.0  # for answers, in which its tracks get no further


@dataclass(frozen=True)
class Traffic:
    on_air: Packets  # where it is thickest
    work: list[Work]
    beacons: float  # that each board sends besides


class Crowd:
    """The targets, among `in_view` nodes at so many hops from the sink."""

    def __init__(self, site: Site, layout: Layout, in_view: int, hops: int) -> None:
        self.site = site
        self.layout = layout
        self.times = board_times(site)
        self.in_view = max(in_view, 1)
        self.hops = max(hops, 1)
        self.targets = max(len(site.named_tags), 1)
        self.calls = [CALL_BYTES] * len(site.tag_boards)

    def traffic(self) -> Traffic:
        streams = self.site.tracking.stream or find_scheme(self.site).streams
        talk, reports, nodes = self._streaming() if streams else self._led()
        acks = [ACK_BYTES] * len(reports)
        on_air = self.calls + talk + reports * min(self.hops, SHARED_HOPS) + acks
        packet_ms, relay_ms = self.times.packet_ms, self.times.relay_ms
        overheard_ms = len(self.calls + talk) * packet_ms
        work = [*nodes, Work("the sink", acks, overheard_ms + len(reports) * SINK_RELAYS * relay_ms)]
        if self.hops > 1:
            work.append(
                Work("the busiest relay", reports, overheard_ms + len(reports) * (relay_ms + packet_ms))
            )
        if self.calls:
            work.append(Work("a tag", [CALL_BYTES], 0.0))
        return Traffic(on_air, work, beacons=len(self.calls) / SEARCH_PERIODS)

    def _streaming(self) -> tuple[Packets, Packets, list[Work]]:
        own = [_size(STREAM_BYTES, count) for count in _batches(self.targets, MAX_READINGS)]
        computing_ms = self.targets * self.times.packet_ms + len(own) * self.times.relay_ms
        return [], own * self.in_view, [Work("a node", own, computing_ms)]

    def _led(self) -> tuple[Packets, Packets, list[Work]]:
        """The questions and answers, the reports, and the work of a leader with each number of tracks."""
        most_led = min(self.targets, tracks_per_node(self.site, self.layout))
        # The most packets go where every node leads.
        batches = self._shared_out(self.targets, self.in_view)
        talk = [_size(QUESTION_BYTES, count) for count in batches]
        talk += [_size(ANSWER_BYTES, count) for count in batches] * self._asked
        reports = [_size(ESTIMATE_BYTES, count) for count in batches]
        return talk, reports, [self._leading(most_led), self._leading(math.ceil(most_led / self.in_view))]

    def _leading(self, tracks: int) -> Work:
        """It also answers the leaders of the other targets."""
        times = self.times
        own = _batches(tracks, MAX_QUESTIONS)
        others = self._shared_out(self.targets - tracks, self.in_view - 1)
        sent = [_size(layout, count) for count in own for layout in (QUESTION_BYTES, ESTIMATE_BYTES)]
        sent += [_size(ANSWER_BYTES, count) for count in others]
        heard = self.targets + len(own + others) * self._asked
        computing_ms = tracks * times.estimate_ms * (1 + PLANNING_SHARE)
        computing_ms += len(others) * times.answer_ms + heard * times.packet_ms
        round_ms = notice_ms(self.site) + (1 + self._asked + REPORT_SLOTS) * slot_ms(self.site)
        return Work("the busiest leader", sent, computing_ms, len(own) * round_ms)

    @property
    def _asked(self) -> int:
        wanted = max(sensor.outvoting_readings for sensor in self.site.sensor_table)
        return min(self.in_view - 1, wanted, MOST_ASKED)

    @staticmethod
    def _shared_out(targets: int, leaders: int) -> list[int]:
        """The targets in each question, where the leaders have equal shares."""
        shares = [len(range(leader, targets, leaders)) for leader in range(leaders)]
        return [count for share in shares for count in _batches(share, MAX_QUESTIONS)]


def _batches(count: int, most: int) -> list[int]:
    return [min(most, left) for left in range(count, 0, -most)]


def _size(layout: tuple[int, int], targets: int) -> int:
    fixed_bytes, target_bytes = layout
    return fixed_bytes + target_bytes * targets

"""Which packets the link opens, and its memory of them."""

from collections import Counter
from unittest import mock

from swarmtrack.run import Emulation
from swarmtrack_firmware.net.link import Link
from swarmtrack_protocol import kinds
from swarmtrack_protocol.link import header
from swarmtrack_protocol.messages.frugal import ANSWER, ASK
from tests.firmware.sites import small


def test_a_sender_too_many_in_a_period_is_refused_and_counted():
    emulation = Emulation(small("walk", 1, count=0), 1)
    emulation.advance(emulation.start_s + 2)  # booted, and nothing is on the air yet
    link = emulation.network.boards[1].node.link

    def is_fresh(sender, sequence):
        period = link.clock.period
        return link.is_fresh(header.build(kinds.ACK, period, sequence, sender, kinds.EVERYONE, 0, 0), period)

    assert all(is_fresh(sender, 0) for sender in range(96))
    assert not is_fresh(95, 0) and is_fresh(95, 1) and link.dropped == 0
    assert not is_fresh(96, 0) and link.dropped == 1


def test_answers_to_other_leaders_are_left_unopened():
    emulation = Emulation(small("walk", 10), 1)
    nodes, opened, open_packet = emulation.network.boards, Counter(), Link.open

    def noted(link, packet):
        if header.addressee(packet) == kinds.EVERYONE:
            scheme = getattr(nodes[link.board.index].node, "scheme", None)
            role = "sink" if not scheme else "asking" if scheme.leader.asker.pending else "idle"
            opened[role, header.kind(packet)] += 1
        return open_packet(link, packet)

    with mock.patch.object(Link, "open", noted):
        emulation.finish()
    assert opened["asking", ANSWER] and opened["idle", ANSWER] < opened["idle", ASK] / 3
    assert not (opened["sink", ANSWER] or opened["sink", ASK])

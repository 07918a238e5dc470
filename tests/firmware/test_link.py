"""The link's memory of the packets that it has opened."""

from swarmtrack.run import Emulation
from swarmtrack_protocol import kinds
from swarmtrack_protocol.link import header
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

"""How a leader judges one period's evidence for an anonymous track."""

import functools

import pytest

from swarmtrack.run import Emulation
from swarmtrack_firmware.filters.evidence import Reading
from swarmtrack_firmware.schemes.frugal.asking import Inquiry
from swarmtrack_firmware.schemes.frugal.track import CONFIRMED, ENDED, MATURE, TENTATIVE, Track
from tests.firmware.sites import small

NAT = 369


@functools.cache
def scheme():
    emulation = Emulation(small(duration_s=1, changes={"sensor.detection": 0.9}, count=0), 0)
    emulation.advance(0)
    return emulation.network.boards[1].node.scheme


def new_track():
    return Track(-1, 0, scheme().leader.filter.guess(0, 0, 1600))


def judge(track, hits, gain_nats=20, silent=0, crowded=0):
    inquiry = Inquiry(track)
    inquiry.crowded = crowded
    inquiry.readings = [Reading(None, distance, 0, 0, 0) for distance in [1000] * hits + [-1] * silent]
    track.judge(inquiry, gain_nats * NAT, silent * 2 * NAT, scheme())
    return track.state != ENDED


@pytest.mark.parametrize(("gain_nats", "periods"), [(9, 1), (3, 3)])
def test_a_track_is_confirmed_once_the_odds_have_added_up(gain_nats, periods):
    track = new_track()
    for _ in range(periods):
        assert track.state == TENTATIVE
        assert judge(track, 2, gain_nats)
    assert track.state == CONFIRMED


@pytest.mark.parametrize(("silent", "state"), [(1, CONFIRMED), (2, ENDED)])
def test_silent_nodes_outvote_one_that_is_sure(silent, state):
    track = new_track()
    judge(track, 1, silent=silent)
    assert track.state == state


@pytest.mark.parametrize(("hits", "silent", "lives"), [(8, 1, True), (4, 5, False)])
def test_a_track_in_a_crowd_ends_where_many_nodes_have_nothing_for_it(hits, silent, lives):
    track = new_track()
    while track.state != MATURE:
        assert judge(track, 5)
    assert all(judge(track, hits, silent=silent, crowded=3) for _ in range(6)) == lives

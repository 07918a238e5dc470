"""How a leader judges one period's evidence for a track."""

import pytest

from swarmtrack.provision.node_settings import node_settings
from swarmtrack.site import load_layout, load_site
from swarmtrack_firmware.filters.iterated_kalman import Reading
from swarmtrack_firmware.models.range import Model
from swarmtrack_firmware.net.neighbours import Neighbour
from swarmtrack_firmware.schemes.frugal.asking import Inquiry
from swarmtrack_firmware.schemes.frugal.track import CONFIRMED, ENDED, MATURE, TENTATIVE, Track
from swarmtrack_firmware.settings import Settings

SITE = load_site("walk", {"sensor.detection": 0.9}, "frugal")
SETTINGS = Settings(node_settings(SITE, load_layout(SITE))[1])
SENSOR = Model(SETTINGS.sensors[0])
PLACE = 40_000


def judge(track, fitting, outliers=0, silent=0, crowded=0):
    inquiry = Inquiry(track)
    track.belief.reset(PLACE, PLACE, 100, 100)
    inquiry.rounds, inquiry.crowded = 1, crowded
    for index in range(fitting + outliers + silent):
        who = Neighbour(index + 1, PLACE + 1000, PLACE, 0, SENSOR.reach, 0)
        reading = Reading(who, SENSOR, 1000 if index < fitting + outliers else -1, 0)
        reading.is_hit = index < fitting
        inquiry.readings.append(reading)
    track.judge(inquiry, inquiry.readings[0].sender, SETTINGS)
    return track.state != ENDED


@pytest.mark.parametrize(("outliers", "periods"), [(0, 1), (1, 2)])
def test_an_unexplained_reading_delays_confirmation(outliers, periods):
    track = Track(-1, 0)
    for _ in range(periods):
        assert track.state == TENTATIVE
        assert judge(track, 5, outliers)
    assert track.state == CONFIRMED


@pytest.mark.parametrize(("fitting", "silent", "lives"), [(8, 1, True), (4, 5, False)])
def test_a_track_in_a_crowd_ends_where_many_nodes_have_nothing_for_it(fitting, silent, lives):
    track = Track(-1, 0)
    while track.state != MATURE:
        assert judge(track, 5)
    assert all(judge(track, fitting, silent=silent, crowded=3) for _ in range(6)) == lives

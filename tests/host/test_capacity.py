"""A site that the nodes' fields cannot hold is refused, by every command alike."""

import pytest

from swarmtrack.boards.node_files import node_configs
from swarmtrack.errors import InputError
from swarmtrack.planning.survey import Survey
from swarmtrack.run import Emulation
from swarmtrack.schemes.frugal.spec import tracks_per_node
from swarmtrack.site import load_layout, load_site
from tests.firmware.sites import starter_room

RANGE = {"kind": "range", "reach_m": 15, "range_sigma_m": 1}
TWO_TAGS = {"sensor.driver": {"name": "makerfabs-uwb", "addresses": {"1": "0001", "2": "0002"}}}
COMMANDS = {
    "check": lambda site: Survey.of(site, load_layout(site)),
    "build and flash": lambda site: node_configs(site, load_layout(site), "esp32"),
    "emulate": Emulation,
}


def sensor_tables(count):
    return {"sensors": {f"kind{number}": RANGE for number in range(count - 1)}}


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (sensor_tables(9), "9 sensor tables .* limit is 8"),
        (TWO_TAGS | {"scheme": "ctci"}, "limit of one target.* 2 tags"),
        (TWO_TAGS | {"scheme": "dcttp"}, "limit of one target"),
        ({"period_s": 60, "motion.max_speed_m_s": 100}, "max_speed_m_s is 100.* limit is about 17.1"),
        ({"period_s": 60, "motion.noise_m2_s3": 10}, "noise_m2_s3 is 10.* limit is about 1.21"),
    ],
)
def test_a_site_past_a_limit_is_refused(command, changes, message):
    with pytest.raises(InputError, match=message):
        COMMANDS[command](load_site("walk", {"nodes.count": 3} | changes))


def test_eight_sensor_tables_are_allowed():
    assert (
        len(Emulation(load_site("walk", {"nodes.count": 3} | sensor_tables(8))).settings[1]["sensors"]) == 8
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("KINDS = list('abcdefghij')", "10 KINDS, and the limit is 9"),
        ("TUNING = {'gain': 1 << 30}", "gain'] is 1073741824"),
        ("TUNING = {'gain': -1}", "gain'] is -1"),
        ("TUNING = {'gain': 0.5}", "whole number"),
        ("TUNING = {'name_bits': 3}", "cannot have the key 'name_bits'"),
        ("TUNING = {str(n): 0 for n in range(63)}", "65 settings .* limit is 64"),
    ],
)
def test_a_plugin_past_a_limit_is_refused(tmp_path, line, message):
    path = tmp_path / "mine.py"
    path.write_text(f"from swarmtrack_firmware.scheme import Scheme as create\n{line}\n")
    with pytest.raises(InputError, match=message):
        Emulation(load_site("walk", {"nodes.count": 3}, str(path)))


@pytest.mark.parametrize(
    ("changes", "tracks"),
    [
        ({}, 8),
        ({"nodes.count": 2}, 12),
        ({"tracking.tracks_per_node": 3}, 3),
        ({"target.count": 1}, 8),
        ({"target.count": 1, "sensor.driver.tags": [101]}, 4),
    ],
)
def test_the_table_of_tracks_follows_the_tags(tmp_path, changes, tracks):
    site = starter_room(tmp_path, "tag", changes=changes)
    assert tracks_per_node(site, load_layout(site)) == tracks


@pytest.mark.parametrize(("nodes", "warns"), [(2, True), (3, False)])
def test_check_warns_of_more_tags_than_the_nodes_can_lead(tmp_path, nodes, warns):
    site = starter_room(tmp_path, "tag", changes={"nodes.count": nodes, "period_s": 2})
    survey = Survey.of(site, load_layout(site))
    assert any("only 24 of the 32 tags" in warning for warning in survey.warnings()) == warns
    assert survey.pace.least_period_s < site.period_s

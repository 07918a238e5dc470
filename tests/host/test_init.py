import pytest

from swarmtrack.errors import InputError
from swarmtrack.planning.room_survey import RoomsAlone
from swarmtrack.planning.starter import create_site
from swarmtrack.planning.survey import Survey
from swarmtrack.provision.driver_settings import driver_settings, tag_settings
from swarmtrack.provision.keys import read_key
from swarmtrack.run import emulate
from swarmtrack.sensors.drivers import PARTS
from swarmtrack.site import load_layout, load_site


@pytest.mark.parametrize("part", PARTS)
def test_each_starter_site_is_sound_and_emulates_as_it_is(tmp_path, part):
    create_site(tmp_path, part)
    site = load_site(tmp_path / "site.toml")
    layout = load_layout(site)
    survey = Survey.of(site, layout)
    assert survey.faults() + survey.warnings() == []
    for board in ("esp32", "esp32s3", "esp32c3"):
        assert driver_settings(site, layout, 1, board) or tag_settings(site, layout)
    summary = emulate(site).summary
    assert summary["coverage"] > 0.9 and summary["rmse_m"] < 2.5


def test_the_key_is_fresh_private_and_reaches_no_output(swarmtrack, tmp_path):
    printed = (
        swarmtrack("init", "home").stdout + swarmtrack("emulate", "home/site.toml", "--out", "run").stdout
    )
    create_site(tmp_path / "other", "tag")
    key = read_key(tmp_path / "home/site.key")
    assert key != read_key(tmp_path / "other/site.key")
    assert (tmp_path / "home/site.key").stat().st_mode & 0o777 == 0o600
    assert (tmp_path / "home/.gitignore").read_text() == "site.key\n"
    written = printed.encode() + b"".join(path.read_bytes() for path in (tmp_path / "run").iterdir())
    assert b"RMSE" in written and key not in written and key.hex().encode() not in written


@pytest.mark.parametrize("name", ["site.toml", "nodes.csv", "site.key"])
def test_nothing_is_written_beside_an_earlier_site(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=f"{name} is already there"):
        create_site(tmp_path, "tag")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "mine")]


def test_an_unknown_sensor_gets_a_suggestion(tmp_path):
    with pytest.raises(InputError, match="did you mean 'ld2450'"):
        create_site(tmp_path, "LD-2450")


@pytest.mark.parametrize("part", ["beacon", "tag"])
@pytest.mark.parametrize("rooms_only", [False, True])
def test_a_first_home_has_a_node_in_each_room_and_no_fault(tmp_path, part, rooms_only):
    create_site(tmp_path, part, home=True, rooms_only=rooms_only)
    site = load_site(tmp_path / "site.toml")
    layout = load_layout(site)
    assert site.has_positions != rooms_only and set(layout.room[1:]) == set(range(len(site.rooms)))
    assert site.people_tags == [site.tags[0].id]
    assert RoomsAlone.of(site, layout).faults() + RoomsAlone.of(site, layout).warnings() == []

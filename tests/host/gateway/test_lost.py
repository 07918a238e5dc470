"""`swarmtrack update --lost` and `--change-key`, through a gateway, to built boards in the emulator."""

# ruff: noqa: F811  (pytest hands in the imported fixtures by name)

from pathlib import Path

import pytest

from swarmtrack.errors import InputError
from swarmtrack.provision.keys import read_key, read_owner
from swarmtrack.site import load_layout, load_site
from swarmtrack.updating.lost_boards import shut_out
from swarmtrack.updating.remote import order_update
from tests.host.gateway.test_set import line, run, site_file  # noqa: F401


@pytest.fixture
def key_file(site_file):
    return site_file.with_name("site.key")


def lose(site_path, *names):
    site = load_site(site_path)
    shut_out(site, load_layout(site), names)


def test_one_command_shuts_a_node_out_and_may_be_repeated(line, site_file, key_file, out, tmp_path):
    old_key, old_text = read_key(key_file), key_file.read_text()
    status, said = run("update", site_file, "--out", out, "--lost", "North-East")
    assert status == 0 and "5 of 5 boards run version 1" in said and "in its place: node north-east" in said
    new_key, boards = read_key(key_file), line.emulation.boards
    assert {number for number, board in boards.items() if board.cipher.key != new_key} == {3}
    assert new_key != old_key and key_file.read_text().startswith(old_text)
    assert key_file.stat().st_mode & 0o777 == 0o600 and new_key.hex() not in said
    assert not any(new_key in path.read_bytes() for path in out.rglob("*") if path.is_file())

    status, said = run("update", site_file, "--out", out, "--lost", 3)
    assert status == 0 and said.endswith("Every board is up to date.\n") and read_key(key_file) == new_key

    run("build", site_file, "--board", "esp32", "--out", tmp_path / "build")
    successor = tmp_path / "build/node-3"
    assert (successor / "site.key").read_bytes() == new_key
    assert (successor / "update.key").read_bytes()[-16:] != boards[3].flash.files["update.key"][-16:]


def test_an_old_copy_of_the_key_file_lets_no_board_back_in(site_file, key_file, out):
    copy = key_file.read_bytes()
    lose(site_file, "3")
    key_file.write_bytes(copy)
    with pytest.raises(InputError, match="a copy from before"):
        order_update(load_site(site_file), out)


def test_a_change_that_cannot_be_written_loses_no_key(site_file, key_file, out, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    before = key_file.read_bytes()
    monkeypatch.setattr(Path, "replace", fail)
    with pytest.raises(InputError, match="cannot add to the key file"):
        order_update(load_site(site_file), out, change_key=True)
    assert key_file.read_bytes() == before and not out.exists()


def test_the_key_changes_only_once_a_lost_sink_has_a_successor(site_file, key_file, out, tmp_path):
    old_key, lost_ones = read_key(key_file), read_owner(key_file).board_key(0)
    with pytest.raises(InputError, match="flash another board as node 0"):
        lose(site_file, "0")
    run("build", site_file, "--board", "esp32", "--out", tmp_path / "build")
    assert (tmp_path / "build/node-0/site.key").read_bytes() == old_key
    assert lost_ones not in (tmp_path / "build/node-0/update.key").read_bytes()
    assert "key on 6 boards" in order_update(load_site(site_file), out).remarks[-1]
    assert read_key(key_file) != old_key


@pytest.mark.parametrize("name", ["9", "attic", ""])
def test_an_unknown_board_changes_nothing(site_file, key_file, name):
    before = key_file.read_bytes()
    with pytest.raises(InputError, match="no such node or tag"):
        lose(site_file, "3", name)
    assert key_file.read_bytes() == before


def test_a_damaged_line_is_refused_unquoted(key_file):
    key_file.write_text(key_file.read_text() + "key 0123456789abcdef\n")
    with pytest.raises(InputError, match="damaged") as error:
        read_key(key_file)
    assert "0123" not in str(error.value)

import os
import shutil
from pathlib import Path

import pytest

from swarmtrack.gateway.service import Service
from swarmtrack.gateway.storage.privacy import mode_of
from swarmtrack.site import load_layout, load_site
from swarmtrack_protocol import kinds
from swarmtrack_protocol.messages.readings import encode_readings
from tests.host.gateway.rig import Bench
from tests.host.gateway.timed import read_capture, texts, written

YARD = Path(__file__).parents[2] / "releases" / "0.1.0" / "yard"


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def modes(folder):
    paths = [folder, *folder.rglob("*")]
    return {str(path.relative_to(folder)): mode_of(path) for path in paths if path.name != "gateway.lock"}


def modes_while_running(folder):
    """With side files and a recording."""
    site = load_site(YARD / "site.toml")
    with Service(site, load_layout(site), folder) as service:
        raw = (kinds.READINGS, encode_readings(1, kinds.ORIGIN_PERIOD + 1, [(5, 0, 100, 0)], True))
        service.feed(b"".join(written(service.gateway, [[], [raw], []])), None)
        service.commit()
        found = modes(folder)
    assert {"gateway.sqlite-wal", "gateway.sqlite-shm", "track.csv", "recordings/1/readings.csv"} <= {*found}
    return found


def as_released(folder, mode):
    shutil.copytree(YARD / "gateway", folder)
    (folder / "recordings" / "1").mkdir(parents=True)
    (folder / "recordings" / "1" / "readings.csv").touch()
    for path in folder.glob("*.*"):
        path.chmod(0o644)
    folder.chmod(mode)


@pytest.mark.parametrize("made_by", ["the gateway", "mkdir", "the release"])
def test_the_folder_is_private(out, made_by):
    {"the gateway": lambda: None, "mkdir": out.mkdir, "the release": lambda: as_released(out, 0o755)}[
        made_by
    ]()
    assert set(modes_while_running(out).values()) == {0o700, 0o600}
    assert len(texts(out, "made private")) == (made_by != "the gateway")


@pytest.mark.parametrize("is_used", [False, True])
def test_a_folder_with_the_users_other_things_keeps_its_mode(out, is_used):
    as_released(out, 0o755) if is_used else out.mkdir()
    (out / "site.toml").touch()
    found = modes_while_running(out)
    assert (found.pop("."), found.pop("site.toml")) == (0o755, 0o644)
    assert set(found.values()) == {0o700, 0o600}


@pytest.mark.parametrize("is_used", [False, True])
def test_a_group_that_the_owner_let_in_can_read(out, is_used):
    as_released(out, 0o750) if is_used else out.mkdir(0o750)
    assert set(modes_while_running(out).values()) == {0o750, 0o640}


def test_modes_set_later_stay_also_on_a_file_that_is_written_again(recorded, out):
    data = Bench(recorded).take(30)
    read_capture(recorded.site_file, data, out)
    out.chmod(0o755)
    (out / "track.csv").chmod(0o644)
    (out / "track.csv").write_text("edited")
    (out / "smoothed.csv").unlink()
    read_capture(recorded.site_file, data, out)
    assert [modes(out)[name] for name in (".", "track.csv", "smoothed.csv")] == [0o755, 0o644, 0o600]


@pytest.mark.parametrize("text", ["", "someone else's track, which is longer than a header"])
def test_a_file_that_was_in_the_way_does_not_lend_its_mode(recorded, out, text):
    out.mkdir()
    (out / "track.csv").write_text(text)
    read_capture(recorded.site_file, Bench(recorded).take(30), out)
    assert mode_of(out / "track.csv") == 0o600

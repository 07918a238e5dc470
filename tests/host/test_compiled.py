"""The copy for mypyc. Compiling its C takes minutes, so benchmark `release` checks a real build."""

import subprocess
import sys

import pytest

from swarmtrack import compiled
from swarmtrack.compiled import building, sources
from swarmtrack.compiled.kernels import swappable
from swarmtrack.compiled.staging import stage
from swarmtrack.errors import InputError
from swarmtrack.run import compiling, emulate, emulation
from swarmtrack.site import load_site

REAL_BOARDS = {"radio.profile": "espnow", "radio.battery_mode": True, "target.duration_s": 5}


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copy")
    return folder, stage(folder)


@pytest.fixture
def copy(staged, monkeypatch):
    """Stands for a build, and is interpreted."""
    monkeypatch.setattr(compiled, "build_folder", lambda: staged[0])
    monkeypatch.setenv(compiled.SWITCH, "1")
    yield staged[0]
    (staged[0] / "approved").unlink(missing_ok=True)


@pytest.mark.parametrize("settings", [{}, REAL_BOARDS], ids=["ideal", "real boards"])
def test_the_copy_gives_the_sources_bytes_and_energy(copy, small_site, settings):
    assert compiling.gives_the_same_bytes(load_site(small_site, settings))
    assert any(kernel.__name__ in variable for _, variable, kernel in swappable())


def test_mypyc_accepts_the_copy(staged):
    folder, files = staged
    to_c = "import sys, mypyc.build; mypyc.build.mypycify(sys.argv[1:])"
    command = [sys.executable, "-c", to_c, *building.mypyc_arguments(files)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert not done.returncode, done.stdout + done.stderr


def test_a_build_is_used_once_approved_and_not_for_a_plugin(copy, small_site, tmp_path, monkeypatch):
    plugin = tmp_path / "mine.py"
    plugin.write_text("from swarmtrack_firmware.scheme import Scheme as create\n")
    used, make = [], emulation.compiled_emulation
    monkeypatch.setattr(
        emulation, "compiled_emulation", lambda site, *more: used.append(site) or make(site, *more)
    )
    site = load_site(small_site, {"target.duration_s": 2})
    emulate(site)
    compiled.approve()
    emulate(load_site(small_site, {"target.duration_s": 2}, str(plugin)))
    assert not used
    emulate(site)
    monkeypatch.setenv(compiled.SWITCH, "0")
    emulate(site)
    assert used == [site]


def test_a_build_that_gives_other_bytes_is_not_approved(copy, monkeypatch):
    monkeypatch.setattr(building, "build", lambda: None)
    monkeypatch.setattr(compiling, "_TRIALS", [("ctci", "ctci", 2)])
    monkeypatch.setattr(
        compiling, "compiled_emulation", lambda site, seed: emulation.Emulation(site, seed + 1)
    )
    with pytest.raises(InputError, match="other bytes"):
        compiling.compile_and_check()
    assert not compiled.is_ready()


def test_an_edit_of_the_firmware_makes_the_build_stale(tmp_path, monkeypatch):
    edited = tmp_path / "node.py"
    edited.write_text("edited = True")
    before, others = sources.build_folder(), sources.sources()
    monkeypatch.setattr(sources, "sources", lambda: others | {"swarmtrack_firmware.roles.node": edited})
    assert sources.build_folder.__wrapped__() != before

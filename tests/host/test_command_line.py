import resource
import subprocess
import sys

import pytest

from swarmtrack import __version__, limits


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def test_help_lists_the_commands_and_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "swarmtrack", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert {"emulate", "gateway", "sweep", "flash"} <= set(done.stdout.split())
    assert not {"numpy", "pydantic", "rich", "matplotlib", "aiohttp"} & set(done.stderr.split())


def test_version(swarmtrack):
    assert swarmtrack("--version").stdout == f"swarmtrack {__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["emulate", "wlak"], "wlak: no such file or built-in scenario"),
        (["emulate", "walk", "--set", "nodes.file=none.csv"], "none.csv: No such file"),
        (["sweep", "walk", "--vary", "radio.loss=0,2"], "radio.loss: should be less than 1, not 2"),
        (["sweep", "walk", "--seeds", "9-3"], "--seeds 9-3"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_earlier_output(swarmtrack, tmp_path, arguments, message):
    (out := tmp_path / "out").mkdir()
    (out / "track.csv").write_text("earlier")
    done = swarmtrack(*arguments, "--out", out)
    assert done.returncode == 1
    assert message in done.stderr and done.stderr.count("\n") == 1
    assert {path.name: path.read_text() for path in out.iterdir()} == {"track.csv": "earlier"}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_huge_file_is_refused_under_a_memory_cap(swarmtrack, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(4 << 30)
    done = swarmtrack("emulate", "walk", "--set", "recording.readings=huge.csv", preexec_fn=cap_memory)
    assert f"huge.csv: larger than the limit of {limits.MAX_RECORDING_FILE_BYTES >> 20} MiB" in done.stderr

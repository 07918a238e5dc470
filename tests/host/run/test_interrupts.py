"""Ctrl-C, SIGTERM and a want of memory, each at a chosen point of `swarmtrack emulate`."""

import signal
import sys
from pathlib import Path

import pytest

from swarmtrack import cli
from swarmtrack.run import Emulation, live, outputs
from swarmtrack.run.steering import SteeredEmulation


@pytest.fixture
def emulate(small_site, tmp_path, monkeypatch):
    """Runs the command in this process, and gives its exit status."""

    def run(*options):
        monkeypatch.setattr(sys, "argv", ["swarmtrack", "emulate", str(small_site), "--out", "run", *options])
        with pytest.raises(SystemExit) as ending:
            cli.main()
        return ending.value.code

    monkeypatch.chdir(tmp_path)
    # So that a signal which the command leaves unhandled fails a test, and does not end them all.
    before = {n: signal.signal(n, signal.default_int_handler) for n in (signal.SIGINT, signal.SIGTERM)}
    yield run
    for number, handler in before.items():
        signal.signal(number, handler)


@pytest.fixture
def before(monkeypatch):
    def patch(owner, name, act):
        original = getattr(owner, name)

        def preceded(*arguments, **options):
            act()
            return original(*arguments, **options)

        monkeypatch.setattr(owner, name, preceded)

    return patch


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def terminate():
    signal.raise_signal(signal.SIGTERM)


def test_a_live_run_says_that_it_is_finishing_and_further_signals_lose_nothing(emulate, before, capsys):
    said = []
    before(SteeredEmulation, "truth", ctrl_c)
    before(live.WebServer, "__exit__", lambda: said.append(capsys.readouterr().err))
    before(SteeredEmulation, "stop", ctrl_c)
    before(outputs, "write_world", terminate)
    assert emulate("--live", "--http", "0") == 0
    assert "Finishing the run" in said[0]
    assert {"summary.json", "track.csv", "serial.bin", "report.png"} <= {
        path.name for path in Path("run").iterdir()
    }


def test_a_finished_run_is_written_in_spite_of_ctrl_c_and_an_unfinished_one_harms_nothing(
    emulate, before, tmp_path
):
    before(outputs, "write_world", ctrl_c)
    assert emulate() == 0
    files = {path: path.read_bytes() for path in (tmp_path / "run").iterdir()}
    assert tmp_path / "run" / "report.png" in files
    before(Emulation, "advance", ctrl_c)
    assert emulate("--seed", "1") == 130
    assert {path: path.read_bytes() for path in (tmp_path / "run").iterdir()} == files


def test_ctrl_c_while_the_commands_load_is_quiet(emulate, before):
    before(cli, "create_app", ctrl_c)
    assert emulate() == 130


def test_a_want_of_memory_is_put_in_words(emulate, before):
    before(Emulation, "advance", lambda: bytearray(sys.maxsize))
    assert emulate().startswith("Error: out of memory")

"""`swarmtrack update` and `set`, through a gateway, to built boards in the emulator."""

import os
import queue
import time
from functools import partial

import pytest
from typer.testing import CliRunner

from swarmtrack.cli import create_app
from swarmtrack.errors import InputError
from swarmtrack.gateway.service import Service
from swarmtrack.gateway.sources import port
from swarmtrack.planning.starter import create_site
from swarmtrack.site import dump_site, load_layout, load_site
from swarmtrack.updating.flashed import FlashedEmulation
from swarmtrack.updating.remote import gateway_running, order_update
from swarmtrack.updating.retune import in_force, plan
from tests.host.gateway.rig import Bench, ReleasedSink, stored, wait_for

STEP_S = 0.1
EPOCH_S = 1.8e9


class Line:
    """The sink's port. The network and the gateway's clocks move only as the gateway reads it."""

    in_waiting = 0

    def __init__(self, emulation):
        self.emulation = emulation
        self.calls = queue.SimpleQueue()  # to be made between two steps
        self.written = bytearray()
        emulation.network.connect_host(self.written.extend)

    def read(self, _):
        while not self.calls.empty():
            self.calls.get()()
        self.emulation.network.loop.run_until(self.emulation.now_s + STEP_S)
        time.sleep(0.001)  # so that the command gets its turn
        data = bytes(self.written)
        self.written.clear()
        return data

    def write(self, data):
        self.emulation.network.write_to_sink(data)

    def close(self):
        pass

    def clocks(self):
        return EPOCH_S + self.emulation.now_s, self.emulation.now_s

    def settings(self):
        return [board.node.settings for board in self.emulation.network.boards]


def edit(site_file, changes):
    site_file.write_text(dump_site(load_site(site_file, changes)))


@pytest.fixture
def site_file(tmp_path):
    create_site(tmp_path / "home", "ld2450")
    path = tmp_path / "home" / "site.toml"
    edit(path, {"nodes.health_s": 30, "target.duration_s": 6000})
    return path


@pytest.fixture
def line(site_file, tmp_path, monkeypatch):
    run("build", site_file, "--board", "esp32", "--out", tmp_path / "build")
    emulation = FlashedEmulation(load_site(site_file))
    for board in emulation.network.boards:
        folder = tmp_path / "build" / f"node-{board.id}"
        paths = filter(os.path.isfile, folder.rglob("*"))
        emulation.flash(board, {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths})
    line = Line(emulation)

    def connect(self):
        self._line, self._descriptor = line, None

    monkeypatch.setattr(port.Port, "_connect", connect)
    monkeypatch.setattr(port, "read_clocks", line.clocks)
    return line


def run(verb, *words):
    done = CliRunner().invoke(create_app(verb), [verb, *map(str, words)], catch_exceptions=False)
    return done.exit_code, done.output


def count(out, rows):
    return len(stored(out, f"SELECT 1 FROM {rows}"))


def test_settings_reach_every_node_also_one_that_was_off(line, site_file, out):
    def change(*words):
        return run("set", site_file, *words, "--out", out)

    network = line.emulation.network
    with gateway_running(str(site_file), out, None):
        wait_for(lambda: count(out, "nodes") == 5)
        flashed = line.settings()[1].tuning
        line.calls.put(partial(network.cut_power, network.boards[3]))
        assert change("tracking.accuracy_m=2", "--wait", 0)[0] == 3
        wait_for(lambda: count(out, "events WHERE kind = 'version'") == 5)
        status, said = change()
        assert status == 3 and "5 of 6 boards run version 1.\nNot yet: node north-east." in said
        line.calls.put(partial(network.restore_power, network.boards[3]))
        wait_for(lambda: change()[0] == 0)
        assert all(settings.tuning != flashed for settings in line.settings())

        assert change("tracking.stream=true")[0] == 0
        assert in_force(out).overrides == ["tracking.accuracy_m=2", "tracking.stream=true"]
        wait_for((out / "recordings" / "1" / "readings.csv").exists)
    assert change("--reset")[0] == 0
    assert [settings.tuning for settings in line.settings()] == [flashed] * 6


def test_the_gateway_follows_a_change_of_period(line, site_file, out):
    update = partial(run, "update", site_file, "--out", out)
    with gateway_running(str(site_file), out, None):
        wait_for(lambda: count(out, "track") > 5)
        edit(site_file, {"period_s": 2})
        status, said = update()
        assert status == 0 and "settings on 6 boards" in said and "6 of 6 boards run version 1" in said
        assert {settings.period_ms for settings in line.settings()} == {2000}
        wait_for(
            lambda: count(out, "track WHERE time > (SELECT max(time) FROM stretches WHERE period_s = 2)") > 5
        )
        assert not count(out, "events WHERE kind = 'wrong sink'")
        assert update() == (0, "Every board is up to date.\n")

    # With no gateway running, the command reads the sink by the site that the folder remembers.
    edit(site_file, {"period_s": 1.5})
    assert update()[0] == 0
    assert {settings.period_ms for settings in line.settings()} == {1500}
    times_s = [time_s for (time_s,) in stored(out, "SELECT time FROM track ORDER BY rowid")]
    assert times_s == sorted(times_s)

    # Without the record of the boards, or the folder, everything is sent under a number that they take.
    site_file.with_name("site.boards.json").unlink()
    edit(site_file, {"period_s": 1})
    status, said = run("update", site_file, "--out", out.with_name("other"))
    assert status == 0 and "everything on 6 boards" in said and "6 of 6 boards run version 3" in said


def test_a_key_file_of_the_release_asks_for_a_cable(site_file, out):
    site_file.with_name("site.key").write_text(bytes(range(16)).hex())
    with pytest.raises(InputError, match="once more by cable"):
        order_update(load_site(site_file), out)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("period_s=2", "swarmtrack update"),
        ("tracking.samples=30", "swarmtrack update"),
        ("csifp.theta1_m=5", "changes nothing"),
        ("tracking.acuracy_m=1", "accuracy_m"),
    ],
)
def test_set_refuses_what_is_no_setting_of_the_scheme(site_file, change, message):
    with pytest.raises(InputError, match=message):
        plan(str(site_file), [], [change])


def test_the_tracker_follows_a_released_sinks_settings_until_it_is_flashed(recorded, out):
    bench, site_file = Bench(recorded), str(recorded.site_file)
    sink = ReleasedSink(bench)

    def serve():
        return Service(recorded.site, load_layout(recorded.site), out, partial(load_site, site_file))

    with serve() as service:
        plan(site_file, [], ["tracking.accuracy_m=2"]).leave_in(out)
        for _ in range(3):
            sink.on_serial(service.feed(sink.take(1), 1e9))
    bench.reboot()
    with serve() as service:
        service.feed(sink.take(1), 1e9)
        assert service.gateway.site.tracking.accuracy_m == 2
        bench.reboot()
        service.feed(bench.take(1), 1e9)
        assert service.gateway.site.tracking.accuracy_m is None

"""`swarmtrack set`, through a gateway on a pseudo-terminal, to an emulated network."""

import os
from contextlib import suppress
from functools import partial

import pytest

from swarmtrack.boards.retune import in_force, plan
from swarmtrack.errors import InputError
from swarmtrack.gateway.service import Service
from swarmtrack.run.steering import SteeredEmulation
from swarmtrack.site import dump_site, load_layout, load_site
from tests.host.gateway.rig import Bench, stop, stored, wait_for

SMALL = {"nodes.count": 8, "nodes.field_m": [18, 18], "nodes.sink_m": [9, 9], "nodes.health_s": 30}


@pytest.fixture
def site_file(tmp_path):
    path = tmp_path / "small.toml"
    target = {"target.start_m": [5, 5], "target.duration_s": 20_000, "motion.max_speed_m_s": 2}
    path.write_text(dump_site(load_site("walk", SMALL | target), {}))
    return path


@pytest.fixture
def network(site_file, cable):
    emulation = SteeredEmulation(load_site(site_file))
    commands = bytearray()

    def exchange(data):
        cable.write(data)
        with suppress(BlockingIOError):
            commands.extend(os.read(cable.master, 4096))
        reply, commands[:] = bytes(commands), b""
        return reply

    emulation.network.connect_host(exchange)
    emulation.step = lambda: emulation.advance(emulation.now_s + 1)
    emulation.tunings = lambda: [board.node.settings.tuning for board in emulation.network.boards[1:]]
    return emulation


def test_settings_reach_every_node_also_one_that_was_off(network, site_file, start_gateway, launch, out, log):
    def run_set(*words):
        log.write_text("")
        process = launch("set", site_file, *words, "--out", out)
        wait_for(lambda: not process.is_alive(), network.step, 0.05)
        return process.exitcode

    gateway = start_gateway(site=site_file)
    wait_for(lambda: len(stored(out, "SELECT node FROM nodes")) == 8, network.step)
    flashed = dict(network.tunings()[0])
    network.switch(3, on=False)
    assert run_set("tracking.accuracy_m=2", "--wait", 0) == 3
    wait_for(lambda: len(stored(out, "SELECT node FROM nodes WHERE settings = 1")) == 7, network.step)
    assert run_set() == 3
    assert "7 of 8 nodes have confirmed.\nNot yet: 3." in log.read_text()
    network.switch(3, on=True)
    wait_for(lambda: len(stored(out, "SELECT node FROM nodes WHERE settings = 1")) == 8, network.step)
    assert all(tuning != flashed for tuning in network.tunings())

    assert run_set("tracking.stream=true") == 0
    assert in_force(out).overrides == ["tracking.accuracy_m=2", "tracking.stream=true"]
    wait_for((out / "recordings" / "1" / "readings.csv").exists, network.step)

    stop(gateway)
    assert run_set("--reset", "--port", out.parent / "port") == 0
    assert network.tunings() == [flashed] * 8


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("period_s=2", "flash the boards"),
        ("tracking.samples=30", "flash the boards"),
        ("csifp.theta1_m=5", "changes nothing"),
        ("tracking.acuracy_m=1", "accuracy_m"),
    ],
)
def test_what_cannot_go_over_the_air_is_refused(site_file, change, message):
    with pytest.raises(InputError, match=message):
        plan(str(site_file), [], [change])


def test_the_tracker_follows_the_settings_until_the_sink_is_flashed(recorded, out):
    bench, site_file = Bench(recorded), str(recorded.site_file)

    def serve():
        return Service(recorded.site, load_layout(recorded.site), out, partial(load_site, site_file))

    with serve() as service:
        plan(site_file, [], ["tracking.accuracy_m=2"]).leave_in(out)
        for _ in range(3):
            bench.sink.on_serial(service.feed(bench.take(1), 1e9))
    bench.reboot()
    with serve() as service:
        service.feed(bench.take(1), 1e9)
        assert service.gateway.site.tracking.accuracy_m == 2
        bench.flash.clear()
        bench.reboot()
        service.feed(bench.take(1), 1e9)
        assert service.gateway.site.tracking.accuracy_m is None

"""A port that is not there when the gateway starts."""

import json
import re
import socket
from types import SimpleNamespace
from urllib.request import urlopen

import pytest

from swarmtrack.errors import InputError
from swarmtrack.gateway.run import open_source
from swarmtrack.gateway.sources import port
from tests.host.gateway.rig import Bench, stop, stored_time_s, wait_for


def test_the_gateway_serves_its_history_until_its_port_appears(start_gateway, recorded, cable, out, log):
    bench, gateway = Bench(recorded), start_gateway()
    wait_for(lambda: stored_time_s(out) > 20, lambda: cable.exchange(bench))
    stop(gateway)
    before_s = stored_time_s(out)
    cable.unplug()
    try:
        gateway = start_gateway("--http", "0")
        wait_for(lambda: "waiting for the sink" in log.read_text() or gateway.exitcode is not None)
        url = re.search(r"http://\S+", log.read_text())[0]
        with urlopen(f"{url}history?time=15") as answer:
            assert json.load(answer)["rows"]
    finally:
        cable.plug()
    wait_for(lambda: stored_time_s(out) > before_s + 5, lambda: cable.exchange(bench))
    stop(gateway)


def test_a_server_that_is_down_and_a_board_that_is_not_attached_are_waited_for(monkeypatch):
    monkeypatch.setattr(port, "list_ports", SimpleNamespace(comports=list))
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        for source in (f"socket://127.0.0.1:{unheard.getsockname()[1]}", None):
            port.Port(source, may_be_absent=True).close()
            with pytest.raises(port.PortAbsentError):
                port.Port(source)


@pytest.mark.parametrize(
    ("source", "cause"), [("run/serail.bin", "no such capture"), ("sokcet://shed", "protocol")]
)
def test_a_name_that_no_port_can_have_is_refused(recorded, source, cause):
    with pytest.raises(InputError, match=cause):
        open_source(source, recorded.site, recorded.layout, port.BAUD)

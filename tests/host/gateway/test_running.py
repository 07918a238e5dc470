"""`swarmtrack gateway` as a process, on captures, pseudo-terminals and sockets."""

import os
import random
import socket
import time
from types import SimpleNamespace

import pytest
import serial

from swarmtrack.errors import InputError
from swarmtrack.gateway.sources import port
from swarmtrack_protocol.serial import frames, framing
from tests.host.gateway.rig import Bench, stop, stored, stored_time_s, wait_for

TRACK_EVENTS = "SELECT time, text FROM events WHERE target IS NOT NULL OR node IS NOT NULL"


def track(folder):
    path = folder / "track.csv"
    return path.read_bytes() if path.exists() else b""


def run_on_capture(launch, recorded, data, folder):
    capture = folder.with_suffix(".bin")
    capture.write_bytes(data)
    process = launch("gateway", capture, "--site", recorded.site_file, "--out", folder)
    process.join()
    return process.exitcode


def test_a_capture_gives_the_runs_track_and_a_second_reading_adds_nothing(launch, recorded, out):
    for _ in range(2):
        assert run_on_capture(launch, recorded, recorded.serial, out) == 0
        assert track(out) == track(recorded.folder)
    assert track(out).count(b"\n") > 55


def test_a_pseudo_terminal_fed_in_random_pieces_gives_the_runs_track(start_gateway, recorded, cable, out):
    gateway = start_gateway()
    chance = random.Random(0)
    data = recorded.serial
    while data:
        assert gateway.is_alive()
        data = data[cable.write(data[: chance.randint(1, 60)]) :]
        # Some pauses, most of them in mid-frame, are longer than the gateway waits for a read.
        time.sleep(2 * port.WAIT_S if chance.random() < 0.01 else 0.001)
    wait_for(lambda: track(out) == track(recorded.folder))
    stop(gateway)
    assert track(out) == track(recorded.folder)


def test_a_url_is_read_and_connected_again(launch, recorded, out):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        url = f"socket://127.0.0.1:{server.getsockname()[1]}"
        gateway = launch("gateway", url, "--site", recorded.site_file, "--out", out)
        for data in (recorded.serial[:-2000], recorded.serial[-3000:]):
            with server.accept()[0] as connection:
                connection.sendall(data)
                connection.shutdown(socket.SHUT_WR)
                while connection.recv(4096):
                    pass
        wait_for(lambda: track(out) == track(recorded.folder))
        stop(gateway)


@pytest.mark.parametrize("kills", [8, pytest.param(50, marks=pytest.mark.soak)])
def test_kills_lose_no_row_and_double_none(kills, start_gateway, launch, recorded, cable, out, tmp_path):
    bench, chance = Bench(recorded), random.Random(0)

    def stream():
        # However slowly the gateway starts, each outage must stay within what the sink holds.
        blocks = len(bench.sink.backlog.blocks)
        cable.exchange(bench, 1 if blocks < 60 else 0)
        time.sleep(0.001 if blocks < 30 else 0.05)

    for _ in range(kills):
        before_s = stored_time_s(out)
        gateway = start_gateway()
        if chance.random() < 0.7:  # the others die while starting or recovering
            wait_for(
                lambda at_s=before_s: stored_time_s(out) > at_s, lambda: [stream() for _ in range(10)], 0
            )
        for _ in range(chance.randrange(60)):
            stream()
        wait_for(lambda: len(bench.sink.backlog.blocks) < 25, stream, 0)
        gateway.kill()
        gateway.join()
        cable.exchange(bench, chance.randrange(10))
        cable.drop_unread()
    gateway = start_gateway()
    before_s = stored_time_s(out)
    wait_for(lambda: stored_time_s(out) > before_s + 100, stream, 0)
    stop(gateway)

    calm = tmp_path / "calm"
    frame_count = len(stored(out, "SELECT id FROM frames"))
    lines = Bench(recorded).take(int(stored_time_s(out)) + 1).splitlines(keepends=True)
    numbered = [line for line in lines if framing.unframe(line[1:-1])[2] in (frames.TICK, frames.REPORT)]
    assert run_on_capture(launch, recorded, b"".join(numbered[:frame_count]), calm) == 0
    assert track(out) == track(calm)
    assert track(out).count(b"\n") > 10 * kills
    for query in ("SELECT cbor FROM frames", "SELECT time, target, x, y, sxx FROM track", TRACK_EVENTS):
        assert stored(out, query) == stored(calm, query)
    assert stored(out, "PRAGMA integrity_check") == [("ok",)]


def test_unplugging_loses_nothing(start_gateway, launch, recorded, cable, out, log, tmp_path):
    bench = Bench(recorded)
    gateway = start_gateway()
    wait_for(lambda: stored_time_s(out) > 5, lambda: cable.exchange(bench), 0.05)
    cable.unplug()
    wait_for(lambda: "the port has gone" in log.read_text())
    bench.take(20)
    cable.plug()
    wait_for(lambda: stored_time_s(out) > 70, lambda: cable.exchange(bench))
    stop(gateway)
    run_on_capture(launch, recorded, Bench(recorded).take(70), tmp_path / "calm")
    assert track(out).startswith(track(tmp_path / "calm"))


def test_a_held_port_and_a_held_folder_are_refused(
    start_gateway, launch, recorded, cable, out, log, tmp_path
):
    first = start_gateway()
    wait_for(lambda: "reading" in log.read_text())
    second = launch("gateway", cable.path, "--site", recorded.site_file, "--out", tmp_path / "other")
    second.join()
    assert second.exitcode == 1 and "another gateway or program holds this port" in log.read_text()
    assert not (tmp_path / "other").exists()
    assert run_on_capture(launch, recorded, recorded.serial, out) == 1
    assert "another gateway is writing to this folder" in log.read_text()
    stop(first)


@pytest.mark.parametrize("data", [b"", b"time,x,y\n" * 100, os.urandom(5000)], ids=["empty", "text", "noise"])
def test_a_file_that_is_no_capture_is_refused_before_anything_is_written(launch, recorded, out, log, data):
    assert run_on_capture(launch, recorded, data, out) == 1
    assert "no frame from a sink" in log.read_text() and not out.exists()


def test_opening_and_closing_never_hold_rts_without_dtr(monkeypatch):
    states = []

    class Line(serial.SerialBase):
        """Changes its lines in the order that Linux and pyserial do."""

        def open(self):
            self.is_open = True
            states.extend([(True, True), (self.dtr, True), (self.dtr, self.rts)])

        def _update_rts_state(self):
            states.append((self.dtr, self.rts))

        _update_dtr_state = _update_rts_state

        def _reconfigure_port(self):
            pass

        def close(self):
            states.extend([(False, self.rts), (False, False)])

    monkeypatch.setattr(serial, "serial_for_url", lambda *_, **__: Line())
    port.Port("board").close()
    assert states and (False, True) not in states


def test_the_sink_is_found_or_the_candidates_listed(monkeypatch):
    def attach(*vendors):
        ports = [port.ListPortInfo(f"/dev/board{number}", True) for number in range(len(vendors))]
        for entry, vendor in zip(ports, vendors, strict=True):
            entry.vid = vendor
        monkeypatch.setattr(port, "list_ports", SimpleNamespace(comports=lambda: ports))

    attach(None, 0x303A, 0x1234)
    assert port.find_sink() == "/dev/board1"
    attach(0x10C4, None, 0x303A)
    with pytest.raises(InputError, match=r"(?s)several.*board0.*board2"):
        port.find_sink()
    attach(None)
    with pytest.raises(InputError, match=r"(?s)no board.*board0"):
        port.find_sink()

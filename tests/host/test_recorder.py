"""From streaming firmware, through the sink's bytes and the gateway, to a recording that replays."""

from datetime import UTC, datetime

import numpy as np
import pytest

from swarmtrack.gateway.storage.recorder import PAUSE_S, Recorder
from swarmtrack.run import emulate
from swarmtrack.run.emulation import Emulation
from swarmtrack.site import load_layout, load_recording, load_site
from swarmtrack_protocol.messages.readings import MAX_READINGS, encode_readings

NODES = "node,x,y,z,heading_deg,bias\n1,5,5,3,30,0.4\n2,15,5,0,120,0\n3,10,15,2,-90,-0.2\n"


@pytest.fixture
def mounted_site(small_site):
    small_site.with_name("nodes.csv").write_text(NODES)
    small_site.write_text(small_site.read_text().replace("count = 9", 'file = "nodes.csv"'))
    return small_site


def read_back(scenario):
    site = load_site(scenario)
    return site, load_recording(site, load_layout(site)).readings


def test_the_gateway_saves_what_the_sensors_gave(swarmtrack, mounted_site, tmp_path):
    run = emulate(load_site(mounted_site, ["tracking.stream=true"]))
    (tmp_path / "serial.bin").write_bytes(run.serial)
    done = swarmtrack("gateway", "serial.bin", "--site", mounted_site, "--out", "live")
    assert done.returncode == 0, done.stderr
    site, saved = read_back(tmp_path / "live/recordings/1/scenario.toml")

    # A clock that runs behind stamps the readings of time 0 as earlier still.
    given = run.readings.take(np.flatnonzero(run.readings.time_s > 0.5))
    order = np.lexsort((saved.node, saved.time_s.round()))[(saved.time_s < 0.5).sum() :]
    assert saved.node[order].tolist() == given.node.tolist()
    assert saved.time_s[order] == pytest.approx(given.time_s, abs=0.01)
    assert saved.value[order] == pytest.approx(given.value, abs=0.002)
    assert (saved.bearing_deg[order] - given.bearing_deg + 180) % 360 == pytest.approx(180, abs=0.01)

    track = emulate(site).track
    replayed = track[track[:, 0] >= 5]
    assert len(replayed) >= 9
    places_m = run.truth.xy_m[replayed[:, 0].round().astype(int)]
    assert np.hypot(*(replayed[:, 2:4] - places_m).T).mean() < 0.6


def test_streaming_keeps_each_readings_time(mounted_site, tmp_path):
    site = load_site(mounted_site, {"target": {"count": 0, "duration_s": 60}, "tracking.stream": True})
    emulation = Emulation(site)
    recorder = Recorder(site, emulation.layout, tmp_path / "recordings")
    emulation.advance(10)
    gateway, sink = emulation.gateway, emulation.network.boards[0].node
    sink.deliver = lambda _, payload: recorder.on_report(payload, gateway.period, gateway.time_s)
    times_s = 10.3 + 0.017 * np.arange(5 * MAX_READINGS)
    for time_s in times_s:
        emulation.advance(time_s)
        emulation.network.boards[2].node.on_reading(77, 1000, 0)
    emulation.advance(20)
    recorder.close()
    _, saved = read_back(tmp_path / "recordings/1/scenario.toml")
    assert saved.time_s == pytest.approx(times_s, abs=0.005)
    assert set(saved.tag) == {77}


def test_duplicates_strangers_and_separate_walks(mounted_site, tmp_path):
    site = load_site(mounted_site)
    folder = tmp_path / "recordings"
    recorder = Recorder(site, load_layout(site), folder)
    noon_s = datetime(2030, 5, 1, 12, tzinfo=UTC).timestamp()

    def report(period, node=1, raw=1, delay=0):
        payload = encode_readings(node, period, [(250, 0, 512, 16384)], raw)
        return recorder.on_report(payload, period + delay, period + delay, noon_s + period + delay)

    report(1, raw=0)
    with pytest.raises(ValueError, match="node 4"):
        report(1, node=4)
    assert not folder.exists()
    assert [report(2), report(2, delay=1), report(3, delay=4)] == [folder / "1/scenario.toml", None, None]
    assert report(10 + PAUSE_S) == folder / "2/scenario.toml"
    recorder.close()
    recorder = Recorder(site, load_layout(site), folder)
    assert report(11 + PAUSE_S) == folder / "3/scenario.toml"
    recorder.close()
    assert (folder / "1/readings.csv").read_text().splitlines() == [
        "time,node,tag,range,bearing",
        "2030-05-01T12:00:02.250+00:00,1,,1,90.000",
        "2030-05-01T12:00:03.250+00:00,1,,1,90.000",
    ]
    assert read_back(folder / "1/scenario.toml")[1].time_s.tolist() == [0.25, 1.25]

import csv
import math
import re
import struct

import pytest

from swarmtrack.errors import InputError
from swarmtrack.explain.history import History
from swarmtrack.explain.listing import lines
from swarmtrack.run import emulate
from swarmtrack.run.outputs import write_run
from swarmtrack.site import load_site
from tests.firmware.sites import small


@pytest.fixture
def run(small_site, tmp_path):
    run = emulate(load_site(small_site, ['faults.crashes=[{node="leader",at_s=8.9}]']), 1)
    write_run(run, tmp_path / "run", picture=False)
    return run


def test_every_packet_is_listed_and_the_shared_kinds_are_decoded(run, tmp_path):
    text = "\n".join(lines(History(tmp_path / "run", -math.inf, math.inf), set()))
    assert len(re.findall(r" B +[\d.]+ m ", text)) == len(run.air.time_s)
    for phrase in "asks for the time", "hop 1 by node 0", "battery 100%", "-> leader", "loses power", "reads":
        assert phrase in text
    estimates = re.findall(r"([\d.]+) +\d+  estimate.* at \((.*?), (.*?)\)", text)
    time_s, x_m, y_m = map(float, [each for each in estimates if float(each[0]) < len(run.truth.xy_m)][-1])
    assert math.dist((x_m, y_m), run.truth.xy_m[int(time_s)]) < 1.5


def test_answers_and_handovers_of_frugal_say_what_was_sensed(tmp_path):
    run = emulate(small(start_m=[10, 10], velocity_m_s=[1, 1]), 0)
    write_run(run, tmp_path / "run", picture=False)
    text = "\n".join(lines(History(tmp_path / "run", 10, 25), set()))
    read = {
        (time, node): float(deg)
        for time, node, deg in re.findall(r"(\d+)\.\d+ +(\d+)  reads .* at (.*)°", text)
    }
    answers = re.findall(r"(\d+)\.\d+ +(\d+)  answer .* at (.*)°", text)
    assert answers and all(
        float(deg) == pytest.approx(read[time, node], abs=0.5) for time, node, deg in answers
    )
    # Its best hypothesis comes first, and any rivals follow.
    time_s, x_m, y_m = map(
        float, re.findall(r"([\d.]+) +\d+  handover.* at \((.*?), (.*?)\).* to node", text)[0]
    )
    assert math.dist((x_m, y_m), run.truth.xy_m[int(time_s)]) < 1


def test_a_node_and_a_span_narrow_the_list(run, swarmtrack):
    done = swarmtrack("explain", "run", "--node", "sink", "--from", 5, "--to", 8)
    listed = [line.split() for line in done.stdout.splitlines()[1:]]
    assert listed and all(5 <= float(words[0]) <= 8 for words in listed)
    assert all(words[1] == "0" or words[4] in ("0", "0,", "all,") for words in listed)


def test_pcap_holds_what_the_air_log_does(run, swarmtrack, tmp_path):
    swarmtrack("explain", "run", "--pcap", "run.pcap")
    data, at, found = (tmp_path / "run.pcap").read_bytes(), 24, []
    assert data[:8] == bytes.fromhex("d4c3b2a1 0200 0400")
    while at < len(data):
        seconds, microseconds, size, _ = struct.unpack_from("<IIII", data, at)
        found.append((pytest.approx(seconds - 946_684_800 + microseconds / 1e6, abs=2e-6), size))
        at += 16 + size
    with (tmp_path / "run" / "air.csv").open() as file:
        assert found == [(float(row["time"]), int(row["bytes"])) for row in csv.DictReader(file)]


def test_a_run_that_does_not_repeat_is_not_explained(run, tmp_path):
    scenario = tmp_path / "run" / "scenario.toml"
    scenario.write_text(scenario.read_text().replace("seed = 1", "seed = 2"))
    with pytest.raises(InputError, match="does not repeat"):
        History(tmp_path / "run", 0, 1)
    with pytest.raises(InputError, match=r"has no scenario\.toml"):
        History(tmp_path, 0, 1)

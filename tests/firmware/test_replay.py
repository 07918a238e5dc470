"""Nodes of emulated runs, replayed under MicroPython: the same bytes, within 31 bits, and in a small heap."""

import functools
import json
import sys

import pytest

from swarmtrack.schemes import built_in_schemes
from swarmtrack.site import load_site
from tests.firmware.checked import checked
from tests.firmware.heap import SMALL_SITE
from tests.firmware.replay import busiest, record, replay

SCHEMES = {spec.name: spec for spec in built_in_schemes()}
SENSORS = {
    "range-bearing": {"range_sigma_m": 1 / 300, "bearing_sigma_deg": 2},
    "range": {"range_sigma_m": 1 / 3000},
    "bearing": {"bearing_sigma_deg": 0.5},
    "acoustic": {"source": 1e4, "energy_sigma": 100},
    "rssi": {"dbm_at_1m": -40, "path_exponent": 2, "rssi_sigma_db": 4},
}
FRUGAL_STEP = (
    "swarmtrack_firmware.filters.gaussian_sum:GaussianSum.predict",
    "swarmtrack_firmware.filters.gaussian_sum:GaussianSum.update",
    "swarmtrack_protocol.estimate:EstimateCodec.put",
)


@functools.cache
def small_run(scheme):
    """The paper's site cut down to 16 nodes, with loss, so that retries and handovers are replayed too."""
    scenario, side_m = ("walk", 28) if "range" in "".join(SCHEMES[scheme].sensors) else ("csifp", 60)
    changes = {"nodes.count": 16, "nodes.field_m": [side_m] * 2, "nodes.sink_m": [0, side_m / 2]}
    changes |= {"target": {"duration_s": 12}, "radio.loss": 0.05}
    return record(load_site(scenario, changes, scheme), seed=1)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_every_node_gives_the_same_bytes_under_micropython(scheme):
    traces = small_run(scheme)
    assert len(traces) == 17 and sum(trace.readings for trace in traces) > 20
    replay(traces)


def test_nodes_in_battery_mode_and_nodes_that_reboot_give_the_same_bytes():
    changes = SMALL_SITE | {
        "target": {"duration_s": 20},
        "radio.profile": "espnow",
        "radio.battery_mode": True,
    }
    traces = record(load_site("walk", changes | {"faults.crashes": [{"node": "all", "at_s": 5, "for_s": 1}]}))
    assert len(traces) == 10 and any('["listen",[false]' in line for line in traces[1].lines)
    assert replay(traces, "micropython", "checked") == {}


def sink_and_busiest_of_every_scheme():
    sink = small_run("frugal")[0]
    return [sink, *(trace for scheme in SCHEMES for trace in busiest(small_run(scheme), 1))]


def test_stripped_nodes_give_the_same_bytes_on_the_31_bit_build_and_no_value_is_wider():
    replay(sink_and_busiest_of_every_scheme(), "wasm", "stripped")
    assert replay(sink_and_busiest_of_every_scheme(), "micropython", "checked") == {}


def test_stripped_nodes_give_the_same_bytes_under_an_old_micropython():
    replay(sink_and_busiest_of_every_scheme(), "micropython-old", "stripped")


def extreme_site(folder, extent, kind):
    """Six nodes in a 3 m room, spread over a 10 km field, or huddled in that field's far corner."""
    field_m, side_m = {"room": (3, 3), "field": (10_000, 10_000), "corner": (10_000, 10)}[extent]
    places = [(field_m - side_m * x, field_m - side_m * y) for x in (0, 0.5, 1) for y in (0, 1)]
    nodes = folder / f"{extent}.csv"
    nodes.write_text("node,x,y\n" + "".join(f"{node},{x},{y}\n" for node, (x, y) in enumerate(places, 1)))
    scales = {"range_sigma_m": side_m, "source": side_m**2}
    sensor = {key: value * scales.get(key, 1) for key, value in SENSORS[kind].items()}
    middle_m = [field_m - side_m / 2] * 2
    changes = {
        "nodes": {"file": str(nodes), "sink_m": middle_m, "field_m": [field_m] * 2},
        "radio": {"range_m": 2 * side_m, "profile": "espnow"},
        "sensor": {"kind": kind, "reach_m": 0.8 * side_m, "detection": 0.9, **sensor},
        "motion": {"noise_m2_s3": (side_m / 100) ** 2, "max_speed_m_s": side_m / 10},
        "target": {"start_m": middle_m, "velocity_m_s": [side_m / 45, side_m / 50], "free_s": 20},
        "faults.outlier_share": 0.1,
    }
    return load_site("walk", changes, "frugal")


@pytest.mark.parametrize(
    "extent", ["corner", *(pytest.param(each, marks=pytest.mark.soak) for each in ("room", "field"))]
)
def test_a_filter_step_and_its_encoding_run_with_the_heap_locked(tmp_path, extent):
    traces = [trace for kind in SENSORS for trace in busiest(record(extreme_site(tmp_path, extent, kind)), 2)]
    replay(traces, "wasm", "stripped", FRUGAL_STEP)
    assert replay(traces, "micropython", "checked") == {}


def test_the_replay_notices_a_byte_that_differs():
    [trace] = busiest(small_run("central"), 1)
    lines = [json.loads(line) for line in trace.lines]
    sent = [call for line in lines for call in line[3] if call[0] == "send"][-1][1]
    sent[0] = f"{int(sent[0][:2], 16) ^ 1:02x}{sent[0][2:]}"
    altered = type(trace)(trace.role, trace.settings, trace.key, [json.dumps(line) + "\n" for line in lines])
    with pytest.raises(AssertionError, match="called .'send'"):
        replay([altered])


def test_the_locked_heap_refuses_an_allocation():
    with pytest.raises(AssertionError, match="MemoryError"):
        replay(small_run("central")[:1], "wasm", "stripped", ["swarmtrack_firmware.net.link:Link.transmit"])


@pytest.mark.parametrize(
    ("code", "wide"),
    [
        ("x = 32767 * 32767; y = -0x3FFFFFFF - 1; z = [1] * 3 + [2]; z += [3]", []),
        ("x = 32768 * 32768 >> 8", ["1073741824"]),
        ("x = [1 << 29]; x[0] += 1 << 29; x[0] >>= 4", ["1073741824"]),
        ("x = 5 & 0xFFFFFFFF", ["4294967295"]),
        ("x = sum([1 << 29] * 3) & 1", ["1610612736"]),
        ("x = 3 / 2", ["1.5"]),
    ],
)
def test_checked_code_notes_intermediates(code, wide, monkeypatch):
    from tests.firmware.onboard import small_integers

    monkeypatch.setitem(sys.modules, "small_integers", small_integers)
    monkeypatch.setattr(small_integers, "too_wide", {})
    exec(checked(code, "example"), {})
    assert list(small_integers.too_wide.values()) == wide

"""Two ends either agree on the wire format or do not read each other."""

import typing
from dataclasses import replace
from pathlib import Path

import cbor2
import numpy as np
import pytest
from pydantic import BaseModel

from swarmtrack import api
from swarmtrack.gateway.core import Gateway
from swarmtrack.gateway.line.stream import checksum
from swarmtrack.provision.node_settings import node_settings
from swarmtrack.run.emulation import Emulation, plain_node
from swarmtrack.run.result import track_array
from swarmtrack.sensors.kinds import KINDS
from swarmtrack.site import load_layout, load_site
from swarmtrack.wire.format import WireFormat
from swarmtrack_protocol.serial import frames, framing
from tests.host.gateway.rig import Bench, record

YARD = Path(__file__).parents[1] / "releases" / "0.1.0" / "yard" / "site.toml"
ONE_WALKER = {"targets": None, "target": {"waypoints_m": [[3, 4], [26, 18]], "speed_m_s": 1.2}}
MICROPHONES = {"sensor": {"kind": "acoustic", "reach_m": 20, "source": 1000, "energy_sigma": 0.1}}
# These say where sensors are and how they behave, which a gateway that does the filtering rightly believes.
OF_THE_WORLD = {"central": {"nodes.count", "sensor.source", "sensor.reach_m"}, "dcttp": {"nodes.count"}}


def edits(model: BaseModel, prefix=""):
    """Each key that the site has or could have, with other values."""
    for name, value in model:
        key, annotation = prefix + name, type(model).model_fields[name].annotation
        if isinstance(value, BaseModel):
            yield from edits(value, f"{key}.")
        elif key == "sensor.kind":
            yield from ((key, other) for other in KINDS if other != value)
        elif isinstance(value, bool):
            yield key, not value
        elif isinstance(value, int | float):
            yield from ((key, other) for other in {1, 2 * value, type(value)(value / 2)} - {value})
        elif isinstance(value, tuple):
            yield key, [2 * part for part in value]
        elif typing.get_origin(annotation) is typing.Literal:
            yield from ((key, other) for other in typing.get_args(annotation) if other != value)
        elif value is None:
            yield key, 1


@pytest.mark.parametrize(
    ("scheme", "settings"),
    [
        ("frugal", {}),
        ("ctci", {}),
        ("dcttp", {}),
        ("csifp", MICROPHONES),
        pytest.param("central", MICROPHONES, marks=pytest.mark.soak),
    ],
)
def test_after_an_edit_of_any_key_a_capture_gives_the_right_track_or_a_refusal(scheme, settings):
    settings = ONE_WALKER | settings | {"csifp.particles": 50}
    run = api.emulate(YARD, scheme, 0, settings)
    right = {row[0]: row for row in run.track}
    read = set()
    for key, value in [*edits(run.site), ("scheme", "tcat")]:
        try:
            site = load_site(YARD, {"scheme": scheme} | settings | {key: value})
            gateway = Gateway(site, load_layout(site))
        except api.InputError:
            continue
        update = gateway.feed(run.serial)
        if not update.frames:
            assert "wrong sink" in [notice.kind for notice in update.notices], key
            continue
        read.add(key)
        assert gateway.wire == WireFormat.of(run.site, run.layout), key
        if key not in OF_THE_WORLD.get(scheme, ()):
            assert not gateway.stream.counts.malformed, key
            track = track_array(update.track)
            apart = np.array([row[2:6] - right[row[0]][2:6] for row in track if row[0] in right])
            assert np.median(np.abs(apart), axis=0).max() < 0.3, (key, value)
    assert {"motion.max_speed_m_s", "tracking.max_targets", "sensor.reach_m"} <= read
    assert not {"period_s", "scheme"} & read


def test_a_running_sink_is_asked_for_its_description_and_loses_no_frame(tmp_path):
    recorded = record(tmp_path, "frugal", ONE_WALKER | {"zones": None}, YARD)
    edited = load_site(recorded.site_file, {"motion.max_speed_m_s": 12, "tracking.max_targets": 1})
    tracks, notices = [], []
    for site in (recorded.site, edited):
        bench, gateway, finals = Bench(recorded), Gateway(site, recorded.layout), []
        bench.take(3)
        for second in range(30):
            update = gateway.feed(bench.take(1), 1e9 + second)
            bench.sink.on_serial(update.reply)
            finals += update.track
            notices += update.notices
        tracks.append(track_array(finals))
    assert len(tracks[0]) > 15 and np.array_equal(*tracks)
    assert [notice.kind for notice in notices] == ["site edited"]
    assert "motion.max_speed_m_s, tracking.max_targets" in notices[0].text
    assert gateway.set_frame({0: 1}) == b""


@pytest.mark.parametrize("description", [b"", b"\x01", cbor2.dumps(["text"] * 12), cbor2.dumps([[]] * 3)])
def test_a_description_that_cannot_be_read_is_refused(description):
    site = load_site(YARD)
    frame = framing.frame(cbor2.dumps([frames.VERSION, frames.DESCRIPTION, 1, 1, description]), checksum)
    assert [notice.kind for notice in Gateway(site, load_layout(site)).feed(frame).notices] == ["wrong sink"]


def test_the_widest_description_fits_a_frame_and_reads_back():
    sensors = {f"table {number}": MICROPHONES["sensor"] | {"source": 1 / number} for number in range(1, 8)}
    site = load_site(YARD, {"sensors": sensors})
    wire = replace(WireFormat.of(site, load_layout(site)), scheme="x" * 255)
    assert WireFormat.from_description(wire.description) == wire
    assert len(framing.frame(wire.description)) < framing.MAX_LINE_BYTES - 30


@pytest.mark.parametrize("bit", [0, 8, 29])
def test_a_board_whose_fingerprint_differs_in_any_bit_stays_silent(bit):
    def make_node(board, values, node_class):
        return plain_node(board, values | {"site": values["site"] ^ (board.id == 5) << bit}, node_class)

    emulation = Emulation(load_site(YARD), make_node=make_node)
    emulation.advance(0)
    assert [board.id for board in emulation.network.boards if not board.node.clock.known] == [5]


def test_a_sink_flashed_with_this_release_keeps_the_changes_that_the_last_one_stored():
    site = load_site(YARD.parents[1] / "starter" / "site.toml")
    assert node_settings(site, load_layout(site))[0]["site_id"] == 1045400176

"""Updates in the emulator: that they arrive through every interruption, and that only the owner's do."""

import json
from dataclasses import replace
from random import Random

import pytest

from swarmtrack.gateway.rollout import Rollout, State
from swarmtrack.planning.starter import create_site
from swarmtrack.provision.owner import Owner
from swarmtrack.run.emulation import plain_node
from swarmtrack.site import load_site
from swarmtrack.updating import rehearsal as rehearsing
from swarmtrack.updating.packing import pack_parcel
from swarmtrack.updating.rehearsal import OWNER, Rehearsal
from swarmtrack_protocol.update import packets
from swarmtrack_protocol.update.parcel import KEYS, PARCEL

SLOWER = {"period_s": 2}
IDLE = {"target.duration_s": 30, "target.tag": 101}


@pytest.fixture(scope="module")
def starter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("starter")
    create_site(folder, "tag")
    return folder / "site.toml"


@pytest.fixture
def rehearse(starter):
    def make(changes, common=None, seed=0, **options):
        old = IDLE | (common or {})
        return Rehearsal(load_site(starter, old), load_site(starter, old | changes), 5, seed, **options)

    return make


def kept(rehearsal):
    return {number for number, board in rehearsal.boards.items() if rehearsal.kept_version(board)}


def files_of_version(rehearsal, number):
    folder, files = rehearsal.versions[number].folder, rehearsal.boards[number].flash.files
    return {path: files.get(folder + path) for path in rehearsal.wanted[number]}


def with_parcel(rehearsal, parcel):
    delivery = rehearsal.plan.delivery.model_copy(update={"parcel": parcel})
    rehearsal.plan = replace(rehearsal.plan, delivery=delivery)


def assert_nothing_changed(rehearsal):
    assert {board.boots for board in rehearsal.boards.values()} == {1}
    for board in rehearsal.boards.values():
        assert not any(path.endswith(("/version", "/trial", "/kept")) for path in board.flash.files)


def test_a_period_changes_within_two_minutes_at_a_fifth_lost(rehearse):
    rehearsal = rehearse(SLOWER, {"radio.loss": 0.2, "target.duration_s": 80})
    run = rehearsal.finish()
    figures = run.summary["update"]
    assert figures["nodes"] == figures["done"] == 7 and figures["seconds"] < 120
    assert figures["longest_pause_s"] <= 45 and run.track[-1, 0] >= 78
    assert all(files_of_version(rehearsal, number) == rehearsal.wanted[number] for number in rehearsal.boards)


def test_only_a_moved_node_is_sent_anything_or_restarts(rehearse, starter, tmp_path):
    moved = tmp_path / "moved.csv"
    moved.write_text(starter.with_name("nodes.csv").read_text().replace("5,3,0,", "5,2,0,"))
    rehearsal = rehearse({"nodes.file": str(moved)})
    assert rehearsal.finish().summary["update"]["bytes"] < 200
    assert kept(rehearsal) == {number for number, board in rehearsal.boards.items() if board.boots > 1} == {5}


def test_a_scheme_brings_its_modules_once_and_takes_the_old_ones_away(rehearse):
    rehearsal = rehearse({"scheme": "central"})
    rehearsal.finish()
    paths = [path for path in rehearsal.boards[1].flash.files if path.startswith("v-a/swarmtrack")]
    assert len(kept(rehearsal)) == 7 and len(paths) == len(rehearsal.wanted[1]) - 2
    assert not any("frugal" in path for path in paths)


# It is being fetched at 5.3 s, counted down at 13 s, and on trial at 19 s.
@pytest.mark.parametrize(("victim", "at_s"), [(2, 5.3), (0, 13), (0, 19), (2, 19), ("gateway", 19)])
def test_an_update_outlasts_an_interruption(rehearse, victim, at_s):
    outage = {"at_s": at_s, "for_s": 25}
    faults = {"serial_outages": [outage]} if victim == "gateway" else {"crashes": [outage | {"node": victim}]}
    rehearsal = rehearse(SLOWER, {"faults": faults})
    assert rehearsal.finish().summary["update"]["done"] == 7


@pytest.mark.parametrize(
    ("absent", "change"), [(101, {"tracking.accuracy_m": 2}), (101, SLOWER), (3, {"hardware.channel": 6})]
)
def test_a_board_that_was_off_catches_up(rehearse, change, absent):
    rehearsal = rehearse(change, {"faults.crashes": [{"node": absent, "at_s": 0, "for_s": 150}]})
    rehearsal.advance(149)
    assert len(kept(rehearsal)) == 6
    assert rehearsal.finish().summary["update"]["done"] == 7
    rehearsal.network.loop.run_until(rehearsal.now_s + 200)
    assert not any(
        board.node.updates.agent or board.node.updates.has_strays for board in rehearsal.boards.values()
    )


@pytest.mark.parametrize("deaf", [{0}, {1, 2, 3, 4, 5}, {4}])
def test_a_version_that_cannot_hear_the_network_is_rolled_back(rehearse, deaf):
    def make_node(board, values, role):
        is_deaf = values["version"] and values["node"] in deaf
        return plain_node(board, values | {"site": values["site"] ^ bool(is_deaf)}, role)

    rehearsal = rehearse({"tracking.accuracy_m": 2}, {"target.duration_s": 1}, make_node=make_node)
    rehearsal.network.loop.run_until(600)
    assert kept(rehearsal) == (rehearsal.boards.keys() - deaf if deaf == {4} else set())
    assert all(
        board.node.clock.known and not board.node.settings.is_on_trial for board in rehearsal.boards.values()
    )
    assert rehearsal.rollout.progress.state == (State.KEPT if deaf == {4} else State.GIVEN_UP)


def test_a_board_that_holds_other_files_than_recorded_stops_the_switch(rehearse):
    rehearsal = rehearse(SLOWER)
    rehearsal.boards[2].flash.files["swarmtrack_firmware/intmath.mpy"] += b"\0"
    assert rehearsal.finish().summary["update"]["state"] == "refused"
    assert {board.boots for board in rehearsal.boards.values()} == {1}


def test_a_full_flash_stops_the_switch(rehearse):
    rehearsal = rehearse(SLOWER)
    flash = rehearsal.boards[2].flash
    flash.room_bytes = sum(map(len, flash.files.values())) + 100
    assert rehearsal.finish().summary["update"]["state"] == "refused"


def test_a_damaged_parcel_changes_nothing(rehearse):
    rehearsal = rehearse(SLOWER)
    parcel = bytearray(rehearsal.plan.delivery.parcel)
    parcel[Random(0).randrange(len(parcel))] ^= 1
    with_parcel(rehearsal, bytes(parcel))
    rehearsal.advance(60)
    assert_nothing_changed(rehearsal)


class Thief(Owner):
    """Has all that one board holds."""

    @property
    def courier_key(self):
        return self.secret[18:34]

    def board_key(self, board):
        return self.secret[34:]


@pytest.mark.parametrize("stolen", [1, 101])
def test_a_stolen_boards_secrets_install_nothing_on_another(rehearse, stolen):
    """Even under the links of a true update, which anyone who hears them can use."""
    rehearsal = rehearse(SLOWER)
    held = rehearsal.boards[stolen].flash.files
    others = {board: change for board, change in rehearsal.plan.changes.items() if board != stolen}
    with_parcel(rehearsal, pack_parcel(others, 1, 60_000, Thief(held[KEYS])))
    rehearsal.advance(20)
    rehearsal.rollout.progress.step, rehearsal.rollout.progress.state = packets.KEEP, State.KEPT
    rehearsal.network.write_to_sink(rehearsal.gateway.stream.update_frame(rehearsal.rollout.poll(99)[0]))
    rehearsal.advance(30)
    assert all(PARCEL in board.flash.files for board in rehearsal.boards.values())
    assert_nothing_changed(rehearsal)
    secrets = [OWNER.secret, OWNER.links(1)[0], *(OWNER.board_key(board) for board in others)]
    assert not any(secret in data for secret in secrets for data in held.values())


def test_only_the_owner_can_begin_an_update(rehearse):
    rehearsal = rehearse(SLOWER)
    forged = rehearsal.plan.delivery.model_copy(update={"links": Owner(b"another").links(1)})
    rehearsal.plan = replace(rehearsal.plan, delivery=forged)
    rehearsal.advance(30)
    assert not any(PARCEL in board.flash.files or board.load("update") for board in rehearsal.boards.values())


def test_an_earlier_update_cannot_be_replayed(rehearse):
    rehearsal = rehearse({"tracking.accuracy_m": 2}, {"target.duration_s": 1})
    loop, recorded = rehearsal.network.loop, []
    rehearsal.network.medium.observers.append(lambda _, sender, packet, *__: recorded.append(packet))
    loop.run_until(60)
    first, replayed = rehearsal.plan.delivery, list(recorded)
    back = rehearsal._files(rehearsal.site, rehearsal.layout)
    second = rehearsing.plan_update(rehearsal.site, rehearsal.layout, back, rehearsal.ledger, OWNER)
    rehearsal.rollout, rehearsal._over_s = Rollout(second.delivery), None
    rehearsal._poll(None)
    loop.run_until(120)
    boots = [board.boots for board in rehearsal.boards.values()]
    for index, packet in enumerate(replayed):
        for board in rehearsal.boards.values():
            loop.call_at(120 + index / 20, board.on_packet, packet)
    # And its parcel, under the links of a later one.
    loop.run_until(200)
    rehearsal.rollout, rehearsal._over_s = (
        Rollout(first.model_copy(update={"number": 3, "links": OWNER.links(3)})),
        None,
    )
    rehearsal._poll(None)
    loop.run_until(260)
    assert rehearsal.rollout.progress.state == State.REFUSED
    assert [rehearsal.kept_version(board) for board in rehearsal.boards.values()] == [2] * 7
    assert [board.boots for board in rehearsal.boards.values()] == boots


def test_a_parcel_shows_no_settings_and_no_key(rehearse):
    rehearsal = rehearse(SLOWER, whole=True)
    parcel = rehearsal.plan.delivery.parcel
    fingerprint = json.loads(rehearsal.wanted[1]["node.json"])["settings"]["site"]
    assert rehearsal.wanted[1]["site.key"] not in parcel and str(fingerprint).encode() not in parcel
    module = rehearsal.wanted[1]["swarmtrack_firmware/net/link.mpy"]
    assert parcel.count(module) == 1


def test_a_board_that_has_given_up_asking_and_then_overhears_a_chunk_asks_again(rehearse):
    rehearsal = rehearse(SLOWER)
    rehearsal.network.medium.observers.append(
        lambda _, sender, packet, *__: overheard.append(packet) if packet[0] == packets.CHUNK else None
    )
    overheard, board = [], rehearsal.boards[2]
    rehearsal.advance(4)
    hear = board.on_packet
    board.on_packet = lambda packet: packet[0] == packets.CHUNK or hear(packet)
    rehearsal.advance(8)
    board.on_packet = len
    rehearsal.advance(12)
    board.on_packet = hear
    hear(overheard[0])
    rehearsal.advance(30)
    assert board.flash.files.get(PARCEL) == rehearsal.plan.delivery.parcel


def test_an_update_reaches_sleeping_nodes_and_a_tag_in_deep_sleep(rehearse):
    sleeping = {"period_s": 300, "radio.battery_mode": True, "motion.noise_m2_s3": 0.0005}
    rehearsal = rehearse({"period_s": 400}, sleeping | {"target.duration_s": 300})
    rehearsal.advance(4)
    assert rehearsal.boards[101].boots > 1
    assert rehearsal.finish().summary["update"]["done"] == 7

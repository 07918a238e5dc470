"""Shutting a board out by radio, while it stays on the air; and what a stolen one can do to an update."""

from contextlib import suppress
from hashlib import sha256

import pytest

from swarmtrack.gateway.rollout import Rollout
from swarmtrack.planning.starter import create_site
from swarmtrack.site import load_site
from swarmtrack.updating.planning import plan_update
from swarmtrack.updating.rehearsal import CHANGED_KEY, OWNER, Rehearsal
from swarmtrack_emulator.cipher import Cipher
from swarmtrack_protocol import kinds
from swarmtrack_protocol.bits import pack, unpack
from swarmtrack_protocol.link import header
from swarmtrack_protocol.update import packets, parcel
from swarmtrack_protocol.update.digests import DIGEST_BYTES, Hmac, unwrap

NODES, TAGS = {0, 1, 2, 3, 4, 5}, {101, 102}


@pytest.fixture
def rehearse(tmp_path):
    create_site(tmp_path, "tag")

    def make(changes=None, common=None, **options):
        old = {"target.duration_s": 1, "sensor.driver.tags": sorted(TAGS)} | (common or {})
        sites = (load_site(tmp_path / "site.toml", each) for each in (old, old | (changes or {})))
        return Rehearsal(*sites, 5, 0, **options)

    return make


def kept(rehearsal):
    return {number for number, board in rehearsal.boards.items() if rehearsal.kept_version(board)}


def heeded_senders(rehearsal, for_s):
    """By any node that has kept the update."""
    senders = set()
    for number in kept(rehearsal) & NODES:
        link = rehearsal.boards[number].node.link

        def note(kind, to, packet, payload, on_message=link.on_message):
            senders.add(header.sender(packet))
            on_message(kind, to, packet, payload)

        link.on_message = note
    rehearsal.network.loop.run_until(rehearsal.now_s + for_s)
    return senders


def places_in(data):
    """Of each record and its plan."""
    starts = range(unpack(parcel.COUNT_FIELDS, data)[0])
    entries = (data[parcel.COUNT_BYTES + index * parcel.INDEX_BYTES :] for index in starts)
    return {board: places for board, *places in (unpack(parcel.INDEX_FIELDS, entry) for entry in entries)}


def opened_with(keys, data, number=1):
    """The boards whose records or plans' rows open with any of these keys."""
    opened = set()
    for board, (record_at, record_bytes, plan_at, plan_bytes) in places_in(data).items():
        plan = data[plan_at:][:plan_bytes]
        context = pack(parcel.COUNT_FIELDS, (number,)) + sha256(plan).digest()[:DIGEST_BYTES]
        for key in keys:
            for wrapped in (context, data[record_at:][:record_bytes]), (b"", parcel.split_fields(plan)[0]):
                with suppress(ValueError):
                    unwrap(key, *wrapped)
                    opened.add(board)
    return opened


def keys_on(board):
    files = board.flash.files
    return [files["site.key"], files[parcel.KEYS][18:34], files[parcel.KEYS][34:]]


def test_a_lost_node_hears_the_whole_update_and_is_left_without_the_key(rehearse):
    rehearsal = rehearse(lost=["3"])
    rehearsal.network.loop.run_until(60)
    lost, sent = rehearsal.boards[3], rehearsal.plan.delivery.parcel
    assert kept(rehearsal) == NODES - {3} | TAGS
    assert {rehearsal.boards[node].cipher.key for node in NODES - {3}} == {CHANGED_KEY}
    assert lost.flash.files[parcel.PARCEL] == sent and not opened_with(keys_on(lost), sent)
    assert not any(CHANGED_KEY in data for data in lost.flash.files.values())
    lost.node.link.send(kinds.HEALTH, bytes(6), lost.node.settings.range, kinds.SINK, 1)
    assert heeded_senders(rehearsal, 70) == NODES - {3} | TAGS


def test_a_lost_tag_is_shut_out_without_a_new_key_or_a_word_to_other_tags(rehearse):
    rehearsal = rehearse(lost=["101"])
    rehearsal.network.loop.run_until(60)
    assert kept(rehearsal) == NODES and len(rehearsal.plan.delivery.parcel) < 600
    assert rehearsal.boards[1].cipher is rehearsal.network.cipher and rehearsal.boards[102].boots == 1
    assert heeded_senders(rehearsal, 40) & TAGS == {102}


def test_a_tag_opens_nothing_of_an_update_but_its_own_part(rehearse):
    rehearsal = rehearse({"period_s": 2}, change_key=True)
    assert opened_with(keys_on(rehearsal.boards[101]), rehearsal.plan.delivery.parcel) == {101}
    assert not any(CHANGED_KEY in data for data in rehearsal.wanted[101].values())


@pytest.mark.parametrize("absent", [2, 102])
@pytest.mark.parametrize("was_off", [True, False])
def test_a_board_that_missed_the_change_of_key_catches_up(rehearse, absent, was_off):
    """One that was only out of range still has the time, and a route."""
    crashes = [{"node": absent, "at_s": 0, "for_s": 120}] if was_off else []
    rehearsal = rehearse(common={"faults.crashes": crashes}, lost=["3"])
    loop, medium = rehearsal.network.loop, rehearsal.network.medium
    loop.run_until(4)
    loses, medium.loses = medium.loses, lambda *pair: absent in {board.id for board in pair}
    loop.run_until(119)
    assert kept(rehearsal) == (NODES | TAGS) - {3, absent}
    medium.loses = loses
    loop.run_until(320)
    assert rehearsal.rollout.progress.step == packets.DONE and absent in kept(rehearsal)
    assert rehearsal.boards[absent].node.clock.epoch == rehearsal.boards[0].node.clock.epoch


def say_as(thief, rehearsal, kind, phase, body):
    """To every node but 3, with all that this board holds."""
    key, courier_key, _ = keys_on(thief)
    packet = packets.seal(Hmac(courier_key), kind, phase, kinds.GATEWAY, body)
    for node in NODES - {3}:
        rehearsal.boards[node].on_packet(packet + Cipher(key).seal(packets.VOUCHER_NONCE, packet, b""))


@pytest.mark.parametrize("stolen", [3, 101])
def test_neither_a_tag_nor_a_node_that_was_shut_out_can_spoil_an_update(rehearse, stolen):
    rehearsal = rehearse(lost=["3"])
    loop, thief = rehearsal.network.loop, rehearsal.boards[stolen]
    loop.run_until(60)
    wanted = {
        board: files | {"swarmtrack_firmware/new.mpy": bytes(range(256)) * 8}
        for board, files in rehearsal.wanted.items()
    }
    del wanted[101]
    second = plan_update(
        rehearsal.site, rehearsal.layout, wanted, rehearsal.ledger, rehearsal.keys.owner
    ).delivery

    def spoil(_):
        say_as(
            thief, rehearsal, packets.SETTLED, 16, pack(packets.ADVERT_FIELDS, (99, 1, 0)) + second.links[0]
        )
        say_as(
            thief,
            rehearsal,
            packets.CHUNK,
            16,
            pack(packets.CHUNK_FIELDS, (0, 7)) + bytes(packets.CHUNK_BYTES),
        )

    for tenth in range(100):
        loop.call_at(60 + tenth / 10, spoil)
    loop.run_until(60.5)
    rehearsal.rollout, rehearsal._over_s = Rollout(second), None
    rehearsal._poll(None)
    loop.run_until(110)
    assert {rehearsal.kept_version(rehearsal.boards[node]) for node in NODES - {3}} == {2}


def test_a_tag_cannot_finish_an_update_that_the_owner_has_withdrawn(rehearse):
    """Though any later link of the chain gives this update's."""
    rehearsal = rehearse({"period_s": 2})
    rehearsal.plan.delivery.boards[999] = "a board that is waited for"
    rehearsal.network.loop.run_until(20)
    assert rehearsal.rollout.progress.boards_at(packets.READY) >= NODES
    rehearsal.rollout = None
    advert = (
        pack(packets.ADVERT_FIELDS, (len(rehearsal.plan.delivery.parcel), 1, 0))
        + OWNER.links(1)[packets.KEEP]
    )
    say_as(rehearsal.boards[101], rehearsal, packets.SETTLED, 8 + packets.KEEP, advert)
    rehearsal.network.loop.run_until(rehearsal.now_s + 30)
    assert {rehearsal.boards[node].boots for node in NODES} == {1}

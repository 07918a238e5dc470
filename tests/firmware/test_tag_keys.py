"""What the files of a stolen tag open, and what they can make others do."""

import json
import struct
from functools import partial

import pytest

from swarmtrack.planning.starter import create_site
from swarmtrack.provision.keys import tag_key
from swarmtrack.site import load_site
from swarmtrack.updating.rehearsal import Rehearsal
from swarmtrack_emulator.cipher import Cipher
from swarmtrack_firmware.net.tag_keys import TagKeys
from swarmtrack_firmware.net.wave_proofs import WaveProofs, earlier_proof
from swarmtrack_protocol import kinds
from swarmtrack_protocol.link import header
from swarmtrack_protocol.link.beacon import PRIVATE_BYTES, PROOF_BYTES, encode_beacon

STOLEN, OTHER = 101, 102


def test_the_derivation_is_the_standard_one():
    """RFC 4493, example 2; and SP 800-108 as `cryptography` has it, under keys of either kind of subkey."""
    keys = TagKeys(Cipher(bytes.fromhex("2b7e151628aed2a6abf7158809cf4f3c")).encrypt_block)
    mac = keys.cmac(bytes.fromhex("6bc1bee22e409f96e93d7e117393172a"))
    assert mac.hex() == "070a16b46b4d4144f79bdd9dd04a287c"
    derived = set()
    for key in (bytes([number]) * 16 for number in range(8)):
        for tag, issue in (1, 0), (1, 1), (16382, 300):
            derived.add(TagKeys(Cipher(key).encrypt_block).derive(tag, issue))
            assert tag_key(key, tag, issue) in derived
    assert len(derived) == 24


class Theft:
    """A running site of two tags, and all that went on air in it."""

    def __init__(self, folder):
        create_site(folder, "tag")
        changes = {"sensor.driver.tags": [STOLEN, OTHER], "target.duration_s": 1}
        site = load_site(folder / "site.toml", changes)
        self.run = Rehearsal(site, site, 0, 0)
        self.loop, self.boards = self.run.network.loop, self.run.boards
        self.files = self.boards[STOLEN].flash.files
        self.settings = json.loads(self.files["node.json"])["settings"]
        self.cipher = Cipher(self.files["site.key"])
        self.sealings = []
        self.loop.run_until(self.run.start_s + 1)
        for board in self.boards.values():
            board.seal = partial(self._seal, board)
        self.loop.run_until(1)

    def _seal(self, board, nonce, clear, payload, key):
        self.sealings.append((nonce, clear, board.cipher.seal(nonce, clear, payload, key)))
        return self.sealings[-1][-1]

    def forge(self, kind, sender, payload, to=kinds.EVERYONE, check=0, public=b""):
        """As the link would seal it now."""
        self.loop.run_until(self.loop.now_s + 1)
        clock = self.boards[1].node.clock
        clock.update()
        stamp = struct.pack(header.STAMP_FORMAT, clock.epoch, clock.beat)
        clear = header.build(kind, clock.beat, header.MAX_SEQUENCE, sender, to, 0, check)
        clear += stamp + public if kind <= kinds.BEACON else b""
        covered = clear + struct.pack(">I", self.settings["site"])
        return clear + self.cipher.seal(header.nonce(stamp, clear), covered, payload)

    def is_heeded(self, board, packet):
        link, heard = self.boards[board].node.link, []
        on_message, link.on_message = link.on_message, lambda *message: heard.append(message)
        link.on_packet(packet)
        link.on_message = on_message
        return bool(heard)


@pytest.fixture(scope="module")
def theft(tmp_path_factory):
    return Theft(tmp_path_factory.mktemp("theft"))


def test_a_tag_holds_no_other_key_and_no_place(theft):
    others = [board.cipher.key for number, board in theft.boards.items() if number != STOLEN]
    assert len(set(others)) == 2 and theft.cipher.key == theft.boards[STOLEN].cipher.key
    assert not any(key in data for key in others for data in theft.files.values())
    assert not theft.settings.keys() & {"x", "y", "field", "area", "description"}


def test_its_key_opens_only_its_own_packets_and_those_tell_of_no_place(theft):
    opened = {(clear, theft.cipher.unseal(nonce, clear, sealed)) for nonce, clear, sealed in theft.sealings}
    own = {clear for clear, _ in opened if STOLEN in (header.sender(clear), header.addressee(clear))}
    assert {clear for clear, payload in opened if payload is not None} == own
    assert {kinds.HEALTH, kinds.READINGS, kinds.BEACON} <= {header.kind(c) for c, _ in opened if c not in own}
    answers = [payload for clear, payload in opened if header.addressee(clear) == STOLEN]
    assert {answer[header.STAMP_BYTES :] for answer in answers} == {bytes(PRIVATE_BYTES)}


@pytest.mark.parametrize("hearer", [kinds.SINK, 1])
def test_it_can_say_only_what_concerns_itself(theft, hearer):
    def is_heeded(*message):
        return theft.is_heeded(hearer, theft.forge(*message))

    def standing(board):
        return board.to_bytes(2) + bytes(kinds.STANDING_BYTES - 2)

    assert is_heeded(kinds.READINGS, STOLEN, b"") == (hearer != kinds.SINK)  # which senses nothing
    assert is_heeded(kinds.HEALTH, STOLEN, standing(STOLEN))
    assert not is_heeded(kinds.HEALTH, STOLEN, standing(2))
    assert not is_heeded(kinds.READINGS, OTHER, b"") and not is_heeded(kinds.READINGS, 2, b"")
    assert not is_heeded(kinds.READINGS, STOLEN, b"a report", hearer, 1)
    assert not is_heeded(kinds.BEACON, STOLEN, bytes(16 + PROOF_BYTES))
    assert not is_heeded(kinds.BEACON, 2, bytes(PRIVATE_BYTES), kinds.EVERYONE, 0, bytes(4 + PROOF_BYTES))
    assert not any(is_heeded(kind, STOLEN, bytes(8)) for kind in (kinds.ACK, kinds.HEALTH, 5, 7, 15))


def test_only_the_sinks_next_proof_moves_another_tags_clock(theft):
    victim = theft.boards[OTHER].node

    def shift_ms(proof, waves):
        words = encode_beacon(0, 0, 0, (victim.join.wave + waves) % 64, 0, 0, 0, 0, 500)
        packet = theft.forge(kinds.BEACON, 1, words[:PRIVATE_BYTES], public=words[PRIVATE_BYTES:] + proof)
        victim.clock.update()
        before_ms = victim.clock.phase_ms
        victim.link.on_packet(packet)
        return abs(victim.clock.phase_ms - before_ms)

    known = theft.boards[STOLEN].node.join.proof
    assert known == victim.join.proof
    assert not any(shift_ms(proof, waves) for proof in (known, earlier_proof(known, 1)) for waves in (0, 1))
    assert shift_ms(theft.boards[kinds.SINK].node.link._proofs.release(), 1) > 400


def test_each_proof_gives_the_one_before_until_a_new_chain_begins(theft):
    proofs = WaveProofs(theft.boards[kinds.SINK])
    released = [proofs.release() for _ in range(1030)]
    breaks = [index for index in range(1, 1030) if earlier_proof(released[index], 1) != released[index - 1]]
    assert breaks == [1024] and len(set(released)) == 1030

"""Hands damaged packets of an update to the boards of a network that is being updated.

Damage on the air fails the tag, so the update must still arrive. Damage under a good tag, as a stolen board
could send, may hold it up, but must crash nothing and leave each board with exactly the old or the new files.
"""

from random import Random

from swarmtrack.site import load_site
from swarmtrack.updating.rehearsal import OWNER, Rehearsal
from swarmtrack_protocol.update import packets
from swarmtrack_protocol.update.digests import Hmac
from tests.soak.radio_fuzz import damaged
from tests.soak.worlds import small_site

AT_S = 2
MOST_DISTURBED = 400  # packets, since the boards answer some of the copies


def fuzz_update(seed, copies, has_good_tag, nodes=8):
    """Each of the update's packets is followed by damaged copies. Returns how many."""
    settings = [*small_site("walk", nodes)[1], "target.duration_s=5"]
    rehearsal = Rehearsal(
        load_site("walk", settings), load_site("walk", [*settings, "period_s=2"]), AT_S, seed
    )
    network, random, courier, given = rehearsal.network, Random(seed), Hmac(OWNER.courier_key), 0

    def disturb(packet):
        nonlocal given
        for _ in range(copies if given < copies * MOST_DISTURBED else 0):
            board, copy = random.choice(network.boards), damaged(packet, random)
            if has_good_tag:
                copy = copy[:-8] + courier.digest(copy[:-8])[:4]
                copy += network.cipher.seal(packets.VOUCHER_NONCE, copy, b"")
            if board.index or random.random() < 0.5:
                board.on_packet(copy)
            else:
                board.take_serial(rehearsal.gateway.stream.update_frame(copy[:-4]))
            if rehearsal.rollout and not has_good_tag:
                assert not rehearsal.rollout.on_packet(copy[:-4]) or copy[:-4] == packet[:-4]
            given += 1

    def overhear(time_s, sender, packet, *_):
        if packets.SETTLED <= packet[0] <= packets.CHUNK:
            network.loop.call_at(time_s, disturb, packet)

    network.medium.observers.append(overhear)
    figures = rehearsal.finish().summary["update"]
    assert has_good_tag or figures["done"] == figures["nodes"], "damaged packets held the update up"
    for number, board in rehearsal.boards.items():
        if folder := rehearsal.versions[number].folder:
            wanted = rehearsal.wanted[number]
            assert {path: board.flash.files.get(folder + path) for path in wanted} == wanted
    return given

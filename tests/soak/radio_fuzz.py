"""Hands damaged packets to the nodes of a running network.

Damage on the air fails the tag, so the run must come out as it would have. Damage under a good tag, such as a
node with other firmware could send, reaches the parsers behind it, which must neither crash nor stay lost.
"""

from functools import partial
from random import Random

from swarmtrack.run import Emulation, emulate
from swarmtrack.site import load_site
from swarmtrack_emulator.cipher import Cipher
from swarmtrack_protocol import kinds
from swarmtrack_protocol.link import header
from tests.soak.invariants import check_node
from tests.soak.worlds import small_site

FUZZED_S = 20
RECOVERY_S = 40


def damaged(data, random):
    """Never the same as `data`."""
    at, choice = random.randrange(len(data) or 1), random.randrange(6)
    if choice == 0 and data:
        changed = data[:at] + bytes([data[at] ^ 1 << random.randrange(8)]) + data[at + 1 :]
    elif choice == 1:
        changed = data[:at]
    elif choice == 2:
        changed = data + random.randbytes(random.randint(1, 40))
    elif choice == 3:
        changed = data[:at] + random.choice([b"\0", b"\xff"]) * (len(data) - at)
    elif choice == 4:
        changed = data[:at] + random.randbytes(len(data) - at)
    else:
        changed = random.randbytes(random.choice([1, 4, 8, 12, 20, 60, 239]))
    return changed[:239] if changed[:239] != data else damaged(data, random)


def fuzz_site(scenario, scheme, nodes=20):
    return load_site(
        scenario, [*small_site(scenario, nodes)[1], f"target.duration_s={FUZZED_S + RECOVERY_S}"], scheme
    )


def fuzz_on_air(site, seed, count):
    """Each transmission is followed by damaged copies, and by one under a foreign key. Returns how many."""
    clean, random, foreign = emulate(site, seed), Random(seed), Cipher(bytes(16))
    emulation, copies, given = Emulation(site, seed), -(-count // len(clean.air.time_s)), 0
    network = emulation.network

    def disturb(sent):
        nonlocal given
        sender, packet = sent
        clear = packet[: header.size(packet)]
        forged = clear + foreign.seal(bytes(13), clear, packet[len(clear) : -header.TAG_BYTES])
        addressee = [board for board in network.boards if board.id == header.addressee(packet)]
        for copy in range(copies):
            board = random.choice(addressee or sender.neighbours or [sender])
            board.on_packet(damaged(packet, random) if copy else forged)
            given += 1

    network.medium.observers.append(
        lambda time_s, sender, packet, *_: network.loop.call_at(time_s, disturb, (sender, packet))
    )
    run = emulation.finish()
    assert run.serial == clean.serial, "damaged packets changed what the sink wrote"
    assert run.air.time_s.tolist() == clean.air.time_s.tolist(), "damaged packets changed what nodes sent"
    return given


def fuzz_under_tag(site, seed, count):
    """For a while, what nodes unseal of the scheme's messages is first a damaged copy. Returns how many."""
    emulation, random, given = Emulation(site, seed), Random(seed), 0
    network, samples = emulation.network, []

    def seal(cipher, nonce, clear, payload, key):
        if header.kind(clear) > kinds.BEACON and len(samples) < 2000:
            samples.append((header.kind(clear), bool(header.route_check(clear)), bytes(payload)))
        return cipher.seal(nonce, clear, payload, key)

    def disturb(_):
        nonlocal given
        sender, board = random.sample(network.boards, 2)
        kind, routed, payload = random.choice(samples)
        if random.random() < 0.1:
            kind = random.randrange(kinds.ACK, 16)
        payload = damaged(payload, random)
        given += 1
        if routed or not board.index:
            network.boards[0].node.deliver(kind, payload)
            return
        node = board.node
        to = random.choice([node.id, kinds.EVERYONE])
        packet = header.build(kind, node.clock.period, 0, sender.id, to, 0, 0) + bytes(header.TAG_BYTES)
        node.link.open = lambda _: payload
        try:
            board.on_packet(packet)
        finally:
            del node.link.open

    for board in network.boards:
        board.seal = partial(seal, board.cipher)
    emulation.advance(8)
    for _ in range(count):
        network.loop.call_at(random.uniform(8, FUZZED_S), disturb)
    emulation.advance(FUZZED_S)
    for board in network.boards:
        check_node(board.node)
    run = emulation.finish()
    assert run.track[:, 0].max() >= run.duration_s - 5, "the target is no longer tracked"
    return given

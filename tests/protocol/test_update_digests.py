"""The constructions that updates rest on, against published vectors and another implementation."""

import hashlib
import hmac
from random import Random

import pytest

from swarmtrack.provision.owner import Owner
from swarmtrack.updating.packing import wrap
from swarmtrack_protocol.update.digests import Hmac, earlier_link, expand, unwrap
from tests.toolchain import run_micropython

RFC_4231 = [
    (b"\x0b" * 20, b"Hi There", "b0344c61d8db38535ca8afceaf0bf12b881dc200c9833da726e9376c2e32cff7"),
    (
        b"Jefe",
        b"what do ya want for nothing?",
        "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843",
    ),
    (b"\xaa" * 20, b"\xdd" * 50, "773ea91e36800e46854db8ebd09181a72959098b3ef8c122d9635514ced565fe"),
]
# Test case 1: the pseudorandom key, the info and the output.
RFC_5869 = (
    bytes.fromhex("077709362c2e32df0ddc3f0dc47bba6390b6c73bb50f9c3122ec844ad7c2b3e5"),
    bytes.fromhex("f0f1f2f3f4f5f6f7f8f9"),
    "3cb25f25faacd57a90434f64d0362f2a2d2d0a90cf1a5a4c5db02d56ecc4c5bf34007208d5b887185865",
)


@pytest.mark.parametrize("interpreter", ["micropython", "micropython-old", "wasm"])
def test_boards_give_the_published_results(interpreter, tmp_path):
    key, info, stream = RFC_5869
    script = tmp_path / "vectors.py"
    script.write_text(
        "from binascii import hexlify\n"
        "from swarmtrack_protocol.update.digests import Hmac, expand, unwrap\n"
        f"for key, message, _ in {RFC_4231}:\n"
        "    print(hexlify(Hmac(key).digest(message)).decode())\n"
        f"print(hexlify(expand({key}, {info}, 42)).decode())\n"
        f"print(unwrap({key}, b'context', {wrap(key, b'context', b'secret')}).decode())\n"
    )
    expected = [*(digest for _, _, digest in RFC_4231), stream, "secret"]
    assert run_micropython(interpreter, script).split() == expected


def test_hmac_agrees_with_the_standard_library():
    random = Random(0)
    for size in range(130):
        key, message = random.randbytes(size % 65), random.randbytes(size)
        assert Hmac(key).digest(message) == hmac.digest(key, message, hashlib.sha256)


def test_a_boards_key_is_hkdf_of_the_owners_secret():
    secret = bytes(range(16))
    assert Owner(secret).board_key(7) == expand(Hmac(b"swarmtrack").digest(secret), b"board 7, issue 0", 16)


def test_a_wrapped_text_is_hidden_and_opens_only_unchanged_with_its_key_and_context():
    key, text = bytes(range(16)), b"the network's next key"
    wrapped = wrap(key, b"1", text)
    assert unwrap(key, b"1", wrapped) == text and b"key" not in wrapped
    flipped = (wrapped[:at] + bytes([byte ^ 1]) + wrapped[at + 1 :] for at, byte in enumerate(wrapped))
    others = [(bytes(16), b"1", wrapped), (key, b"2", wrapped), (key, b"1", wrapped[:-1]), (key, b"1", b"")]
    for arguments in [*others, *((key, b"1", each) for each in flipped)]:
        with pytest.raises(ValueError, match="not authentic"):
            unwrap(*arguments)


def test_each_link_proves_the_ones_before():
    owner = Owner(bytes(range(16)))
    links = owner.links(4) + owner.links(5)
    assert len(set(links)) == 16
    assert [earlier_link(link, 1) for link in links[1:]] == links[:-1]

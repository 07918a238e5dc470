"""The boards' AES-CCM, on MicroPython's own AES, against `cryptography` and published vectors."""

import json
import random

import pytest

from swarmtrack_emulator.cipher import Cipher
from tests.firmware.air import ESP32, PYCOM
from tests.firmware.replay import ONBOARD
from tests.toolchain import ROOT, run_micropython

CHIPS = pytest.mark.parametrize(
    ("machine", "aes"),
    [(ESP32, "cryptolib.aes"), (PYCOM, "swarmtrack_firmware.ports.pycom_board.Aes")],
    ids=["esp32", "pycom"],
)


def seal(machine, aes, cases, folder):
    path = folder / "cases.json"
    path.write_text(json.dumps([[part.hex() for part in case] for case in cases]))
    folders = [ROOT / "protocol", ROOT / "firmware", ONBOARD, *machine.path]
    printed = run_micropython(machine.program, ONBOARD / "seal.py", path, aes, path=folders)
    return [bytes.fromhex(line) for line in printed.split()]


@CHIPS
def test_it_equals_the_emulators_cipher_at_every_size(machine, aes, tmp_path):
    draw = random.Random(1).randbytes
    cases = [(draw(16), draw(13), draw(size % 33), draw(size)) for size in range(247)]
    assert seal(machine, aes, cases, tmp_path) == [Cipher(key).seal(*rest) for key, *rest in cases]


# Bluetooth Core Specification, volume 6, part C, "Encryption sample data": the same CCM, with a 4-byte tag.
BLUETOOTH_KEY = "99AD1B5226A37E3E058E3B8E27C2C666"
BLUETOOTH = [
    (BLUETOOTH_KEY, "000000008024ABDCBABEBAAFDE", "03", "06", "9F CDA7F448"),
    (BLUETOOTH_KEY, "000000000024ABDCBABEBAAFDE", "03", "06", "A3 4C13A415"),
]
# RFC 3610, packet vector 1. Its tag has 8 bytes, which changes the tag alone.
RFC_3610 = (
    "C0C1C2C3C4C5C6C7C8C9CACBCCCDCECF",
    "00000003020100A0A1A2A3A4A5",
    "0001020304050607",
    "08090A0B0C0D0E0F101112131415161718191A1B1C1D1E",
    "588C979A61C663D2F066D0C2C0F989806D5F6B61DAC384",
)


@CHIPS
def test_it_gives_the_published_vectors(machine, aes, tmp_path):
    vectors = [[bytes.fromhex(text) for text in vector] for vector in (*BLUETOOTH, RFC_3610)]
    *whole, encrypted = seal(machine, aes, [vector[:4] for vector in vectors], tmp_path)
    assert [*whole, encrypted[:-4]] == [vector[4] for vector in vectors]

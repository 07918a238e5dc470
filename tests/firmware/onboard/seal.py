"""Seals and opens each [key, nonce, header, payload] of the JSON file named, whole and damaged."""

import json
import sys

from replayer import read, written

from swarmtrack_firmware.ports.ccm import Ccm

module, name = sys.argv[2].rsplit(".", 1)
with open(sys.argv[1]) as file:
    cases = json.load(file)
for case in cases:
    key, nonce, header, payload = [read(text) for text in case]
    ccm = Ccm(getattr(__import__(module, None, None, (name,)), name), key)
    sealed = ccm.seal(nonce, header, payload)
    assert ccm.unseal(nonce, header, sealed) == payload
    whole = nonce + header + sealed
    for place in range(0, len(whole), 1 + len(whole) // 30):
        damaged = whole[:place] + bytes([whole[place] ^ 1 << (place & 7)]) + whole[place + 1 :]
        assert ccm.unseal(damaged[:13], damaged[13 : -len(sealed)], damaged[-len(sealed) :]) is None
    for size in (0, 3, len(sealed) - 1):
        assert ccm.unseal(nonce, header, sealed[:size]) is None
    print(written(sealed))

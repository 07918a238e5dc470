"""AES-CCM for all the boards of a run that hold one key."""

import functools

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import ciphers
from cryptography.hazmat.primitives.ciphers.aead import AESCCM

TAG_BYTES = 4
EMULATION_KEY = b"emulation only.."  # a site's own key never enters the emulator
_REMEMBERED = 256  # packets or blocks; few are on air at once


class Cipher:
    """A packet's receivers all ask what its sender has just sealed, so the answers are kept."""

    __slots__ = ("decrypt", "encrypt", "encrypt_block", "key", "recent", "under")

    def __init__(self, key: bytes = EMULATION_KEY) -> None:
        self.key = key
        ccm = AESCCM(key, TAG_BYTES)
        self.encrypt = ccm.encrypt
        self.decrypt = ccm.decrypt
        blocks = ciphers.Cipher(ciphers.algorithms.AES(key), ciphers.modes.ECB()).encryptor()
        self.encrypt_block = functools.lru_cache(_REMEMBERED)(blocks.update)  # tags' keys, again and again
        self.under = functools.cache(Cipher)  # another key
        self.recent: dict[bytes, bytes] = {}  # payloads, by all else of their packets

    def seal(self, nonce: bytes, header: bytes, payload: bytes, key: bytes = b"") -> bytes:
        if key:
            return self.under(key).seal(nonce, header, payload)
        if len(self.recent) >= _REMEMBERED:
            self.recent.clear()
        sealed = self.encrypt(nonce, payload, header)
        self.recent[nonce + header + sealed] = bytes(payload)
        return sealed

    def unseal(self, nonce: bytes, header: bytes, sealed: bytes, key: bytes = b"") -> bytes | None:
        if key:
            return self.under(key).unseal(nonce, header, sealed)
        payload = self.recent.get(nonce + header + sealed)
        # Its length tells that the header ended where the sender's did.
        if payload is not None and len(payload) + TAG_BYTES == len(sealed):
            return payload
        try:
            return self.decrypt(nonce, sealed, header)
        except InvalidTag:
            return None

"""AES-CCM for all the boards of a run that hold one key."""

import functools

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import ciphers
from cryptography.hazmat.primitives.ciphers.aead import AESCCM

TAG_BYTES = 4
EMULATION_KEY = b"emulation only.."  # a site's own key never enters the emulator


class Cipher:
    """The receivers of a transmission all ask the same question, so the last answer is kept."""

    __slots__ = (
        "decrypt",
        "encrypt",
        "encrypt_block",
        "header",
        "key",
        "nonce",
        "payload",
        "sealed",
        "under",
    )

    def __init__(self, key: bytes = EMULATION_KEY) -> None:
        self.key = key
        ccm = AESCCM(key, TAG_BYTES)
        self.encrypt = ccm.encrypt
        self.decrypt = ccm.decrypt
        self.encrypt_block = (
            ciphers.Cipher(ciphers.algorithms.AES(key), ciphers.modes.ECB()).encryptor().update
        )
        self.under = functools.cache(Cipher)  # another key
        self.nonce = self.header = self.payload = b""
        self.sealed: bytes | None = None

    def seal(self, nonce: bytes, header: bytes, payload: bytes, key: bytes = b"") -> bytes:
        return (self.under(key) if key else self).encrypt(nonce, payload, header)

    def unseal(self, nonce: bytes, header: bytes, sealed: bytes, key: bytes = b"") -> bytes | None:
        if key:
            return self.under(key).unseal(nonce, header, sealed)
        if sealed == self.sealed and nonce == self.nonce and header == self.header:
            return self.payload
        try:
            self.payload = self.decrypt(nonce, sealed, header)
        except InvalidTag:
            return None
        self.nonce, self.header, self.sealed = bytes(nonce), bytes(header), bytes(sealed)
        return self.payload

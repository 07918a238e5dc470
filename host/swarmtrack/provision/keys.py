"""The site's key file: the radio's key, which reaches nothing but the boards, and then the owner's secret.

The two are drawn apart, so no board can work out the secret, which alone makes updates.
"""

import os
import secrets
import struct
from pathlib import Path

from cryptography.hazmat.primitives.ciphers.algorithms import AES
from cryptography.hazmat.primitives.kdf.kbkdf import KBKDFCMAC, CounterLocation, Mode

from ..errors import InputError
from .owner import Owner

KEY_BYTES = 16


def create_key(path: Path) -> None:
    """Write a fresh key that only its owner can read. Boards depend on an existing one, so that stays."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except OSError as error:
        raise InputError(f"{path}: cannot write a key: {error.strerror}") from None
    with os.fdopen(descriptor, "w") as file:
        file.write(f"{secrets.token_hex(KEY_BYTES)}\n{secrets.token_hex(KEY_BYTES)}\n")


def tag_key(key: bytes, tag: int, issue: int) -> bytes:
    """As nodes derive it: see the firmware's `net.tag_keys`."""
    context = struct.pack(">HH", tag, issue)
    derivation = KBKDFCMAC(
        AES, Mode.CounterMode, KEY_BYTES, 1, 2, CounterLocation.BeforeFixed, b"tag link", context, None
    )
    return derivation.derive(key)


def site_key(path: Path, create: bool) -> bytes:
    if create:
        create_key(path)
    return read_key(path)


def read_key(path: Path) -> bytes:
    return _read_keys(path)[0]


def read_owner(path: Path) -> Owner:
    keys = _read_keys(path)
    if len(keys) == 1:
        raise InputError(f"{path} is of an earlier release, as are its boards: flash each once more by cable")
    return Owner(keys[1])


def add_secret(path: Path) -> bool:
    """Give a key file of an earlier release the owner's secret. False if it has one."""
    if len(_read_keys(path)) > 1:
        return False
    try:
        with path.open("a", encoding="utf-8") as file:
            file.write(f"\n{secrets.token_hex(KEY_BYTES)}\n")
    except OSError as error:
        raise InputError(f"{path}: cannot add the secret that updates need: {error.strerror}") from None
    return True


def _read_keys(path: Path) -> list[bytes]:
    """No message quotes the file, since most of a damaged key is still the key."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            data = bytes.fromhex(file.read(1024))
    except FileNotFoundError:
        raise InputError(
            f"{path}: no such key file, and there is no default key. "
            "Restore the site's key, or pass --new-key and flash every board."
        ) from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValueError:
        data = b""
    if len(data) not in (KEY_BYTES, 2 * KEY_BYTES):
        raise InputError(
            f"{path}: a key is {2 * KEY_BYTES} hexadecimal digits, and so is the secret after it"
        )
    keys = [data[start : start + KEY_BYTES] for start in range(0, len(data), KEY_BYTES)]
    if any(len(set(key)) < KEY_BYTES // 2 for key in keys) or len(set(keys)) < len(keys):
        raise InputError(f"{path}: this key is not random. Delete the file and pass --new-key.")
    return keys

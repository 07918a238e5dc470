"""The site's key file: the radio's key, which reaches nothing but the boards, and then the owner's secret.

The two are drawn apart, so no board can work out the secret, which alone makes updates. Later lines tell
of each board that was lost (`lost node 3`, `lost tag 101`) and of each new radio key (`key` and its digits).
"""

import os
import re
import secrets
import shutil
import struct
from pathlib import Path

from cryptography.hazmat.primitives.ciphers.algorithms import AES
from cryptography.hazmat.primitives.kdf.kbkdf import KBKDFCMAC, CounterLocation, Mode

from ..errors import InputError
from .owner import Owner
from .site_keys import SiteKeys

KEY_BYTES = 16
MAX_FILE_BYTES = 1 << 20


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
    """The present one."""
    keys, _ = _read_file(path)
    return keys[0] if len(keys) == 1 else read_site_keys(path).key


def read_owner(path: Path) -> Owner:
    return read_site_keys(path).owner


def read_site_keys(path: Path) -> SiteKeys:
    first, history = _read_file(path)
    if len(first) == 1:
        raise InputError(f"{path} is of an earlier release, as are its boards: flash each once more by cable")
    keys = SiteKeys(first[0], Owner(first[1]))
    for line in history:
        if lost := re.fullmatch(r"lost\s+(node|tag)\s+([0-9]{1,5})", line):
            keys = keys.with_lost(int(lost[2]), lost[1] == "tag")
        elif key := re.fullmatch(r"key\s+([0-9a-f]{32})", line):
            keys = keys.with_key(bytes.fromhex(key[1]))
        else:
            raise InputError(f"{path}: a line that starts with `lost` or `key` is damaged; restore the file")
    return keys


def save_site_keys(path: Path, keys: SiteKeys) -> None:
    """Add the lines that the file lacks. A power cut leaves it as it was, or with all of them."""
    added = "".join(f"{line}\n" for line in keys.history[len(read_site_keys(path).history) :])
    if not added:
        return
    real = path.resolve()
    partial = real.with_name(f".{real.name}.partial")
    try:
        partial.touch(0o600)
        with partial.open("wb") as file:
            file.write(real.read_bytes().rstrip() + b"\n" + added.encode())
            file.flush()
            os.fsync(file.fileno())
        shutil.copymode(real, partial)
        partial.replace(real)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise InputError(f"{path}: cannot add to the key file: {error.strerror}") from None


def add_secret(path: Path) -> bool:
    """Give a key file of an earlier release the owner's secret. False if it has one."""
    if len(_read_file(path)[0]) > 1:
        return False
    try:
        with path.open("a", encoding="utf-8") as file:
            file.write(f"\n{secrets.token_hex(KEY_BYTES)}\n")
    except OSError as error:
        raise InputError(f"{path}: cannot add the secret that updates need: {error.strerror}") from None
    return True


def _read_file(path: Path) -> tuple[list[bytes], list[str]]:
    """Its first keys, and its later lines. No message quotes it: most of a damaged key is still the key."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = [line.strip() for line in file.read(MAX_FILE_BYTES).lower().splitlines()]
        history = [line for line in lines if line.startswith(("lost", "key"))]
        data = bytes.fromhex("".join(line for line in lines if line not in history))
    except FileNotFoundError:
        raise InputError(
            f"{path}: no such key file, and there is no default key. "
            "Restore the site's key, or pass --new-key and flash every board."
        ) from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValueError:
        data, history = b"", []
    if len(data) not in (KEY_BYTES, 2 * KEY_BYTES):
        raise InputError(
            f"{path}: a key is {2 * KEY_BYTES} hexadecimal digits, and so is the secret after it"
        )
    keys = [data[start : start + KEY_BYTES] for start in range(0, len(data), KEY_BYTES)]
    if any(len(set(key)) < KEY_BYTES // 2 for key in keys) or len(set(keys)) < len(keys):
        raise InputError(f"{path}: this key is not random. Delete the file and pass --new-key.")
    return keys, history

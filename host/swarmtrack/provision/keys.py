"""The site's radio key. It lives in one private file and reaches nothing but the boards."""

import os
import secrets
from pathlib import Path

from ..errors import InputError

KEY_BYTES = 16


def create_key(path: Path) -> None:
    """Write a fresh key that only its owner can read. Boards depend on an existing one, so that stays."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except OSError as error:
        raise InputError(f"{path}: cannot write a key: {error.strerror}") from None
    with os.fdopen(descriptor, "w") as file:
        file.write(secrets.token_hex(KEY_BYTES) + "\n")


def site_key(path: Path, create: bool) -> bytes:
    if create:
        create_key(path)
    return read_key(path)


def read_key(path: Path) -> bytes:
    """No message quotes the file, since most of a damaged key is still the key."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            key = bytes.fromhex(file.read(1024))
    except FileNotFoundError:
        raise InputError(
            f"{path}: no such key file, and there is no default key. "
            "Restore the site's key, or pass --new-key and flash every board."
        ) from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValueError:
        key = b""
    if len(key) != KEY_BYTES:
        raise InputError(f"{path}: a key is {2 * KEY_BYTES} hexadecimal digits")
    if len(set(key)) < KEY_BYTES // 2:
        raise InputError(f"{path}: this key is not random. Delete the file and pass --new-key.")
    return key

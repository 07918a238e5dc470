"""The identity resolving keys of phones and watches. Whoever has one can recognise its owner anywhere.

Like the radio key they live in one private file and reach nothing but the boards, and no message quotes one.
"""

import re
import tempfile
from pathlib import Path

from ..errors import InputError
from ..sensors.driver_table import BY_KEY, parse_identity_key
from ..site.model import Site

FILE_NAME = "phones.key"
_HEADING = "# A tag and its identity resolving key on each line. Keep this private.\n"


def key_file(site: Site) -> Path:
    return site.hardware.key_file.with_name(FILE_NAME)


def private_tags(site: Site) -> list[int]:
    return sorted(
        {tag for sensor in site.sensor_table if sensor.driver for tag in sensor.driver.private_tags}
    )


def read_identity_keys(site: Site) -> dict[int, bytes]:
    """That of every tag which needs one."""
    tags, path = private_tags(site), key_file(site)
    keys = _read(path) if tags else {}
    if missing := [tag for tag in tags if tag not in keys]:
        raise InputError(
            f"{path}: tag {missing[0]} has no key; give it with `swarmtrack phone SITE {missing[0]}`"
        )
    return keys


def check_tag(site: Site, tag: int) -> None:
    if tag not in private_tags(site):
        raise InputError(f'first add {tag} = "{BY_KEY}" to the addresses of the site file\'s beacon driver')


def save_identity_key(site: Site, tag: int, text: str) -> Path:
    check_tag(site, tag)
    path, key = key_file(site), parse_identity_key(text)
    if key is None:
        raise InputError("an identity resolving key is 32 hexadecimal digits, or 24 characters of base64")
    keys = _read(path)
    for other in private_tags(site):
        if other != tag and keys.get(other) in (key, key[::-1]):
            raise InputError(f"tag {other} has this key already")
    _keep_from_git(path)
    lines = [f"{each} {its_key.hex()}\n" for each, its_key in sorted((keys | {tag: key}).items())]
    with tempfile.NamedTemporaryFile("w", dir=path.parent, prefix=FILE_NAME, delete=False) as file:  # 0600
        file.writelines([_HEADING, *lines])
    Path(file.name).replace(path)
    return path


def _read(path: Path) -> dict[int, bytes]:
    keys = {}
    text = path.read_text(encoding="utf-8-sig", errors="replace") if path.exists() else ""
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line and not line.startswith("#"):
            found = re.fullmatch(r"([0-9]{1,5})[\s=]+(.+)", line)
            if not (found and (key := parse_identity_key(found[2]))):
                raise InputError(f"{path}, line {number}: write a tag's number, a space and its key")
            keys[int(found[1])] = key
    return keys


def _keep_from_git(path: Path) -> None:
    ignore, pattern = path.with_name(".gitignore"), f"{FILE_NAME}*".encode()
    before = ignore.read_bytes() if ignore.exists() else b""
    if pattern not in before.splitlines():
        with ignore.open("ab") as file:
            file.write(b"\n" * (before[-1:] not in (b"", b"\n")) + pattern + b"\n")

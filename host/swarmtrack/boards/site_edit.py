"""Adds `[hardware.times]` to a user's site file, and leaves all else in it as it is."""

import os
import shutil
import stat
import tempfile
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import tomlkit

from ..errors import InputError
from ..site.loader import SCENARIOS, site_path

_COMMENT = "measured by `swarmtrack flash`; after a change, flash every board again"


def save_times(source: str, times: Mapping[str, float]) -> None:
    """The file is replaced in one step, or else untouched, with an InputError that says why."""
    path = site_path(source).resolve()
    if path.parent == SCENARIOS.resolve():
        raise InputError(f"{source} is built in")
    if not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise InputError(f"{source} is read-only")
    try:
        data = _with_times(path.read_bytes(), times)
        tomllib.loads(data.decode("utf-8-sig"))  # an inline `hardware` takes no more keys
        with staged_beside(path, data) as staged:
            staged.replace(path)
    except OSError as error:
        raise InputError(f"{source}: {error.strerror}") from None
    except ValueError:
        raise InputError(f"{source} is not laid out so that a table can be added") from None


def _with_times(data: bytes, times: Mapping[str, float]) -> bytes:
    """At the end, since after `[hardware]` it would part the next table from the comments above it."""
    table = tomlkit.table()
    table.comment(_COMMENT)
    table.update(times)
    added = ("\n" if data.endswith(b"\n") else "\n\n") + tomlkit.dumps({"hardware": {"times": table}})
    return data + added.encode().replace(b"\n", b"\r\n" if b"\r\n" in data else b"\n")


@contextmanager
def staged_beside(path: Path, data: bytes) -> Iterator[Path]:
    """A file that can take the other's place in one step. It has that one's mode and owner."""
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
        staged = Path(folder, path.name)
        staged.write_bytes(data)
        if path.exists():
            shutil.copymode(path, staged)
            if os.name == "posix":  # a command may run as root, to reach the port
                os.chown(staged, path.stat().st_uid, path.stat().st_gid)
        yield staged

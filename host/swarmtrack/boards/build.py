"""Writes every board's files into a folder of its own."""

import posixpath
from collections.abc import Mapping
from pathlib import Path

from ..errors import InputError
from ..provision.owner import Owner
from ..writing import Output, unlisted
from .compiler import Interpreter
from .node_files import Config, node_files, with_lasting_files

# Marks the folder as a build's, and keeps the key out of version control.
_IGNORE_ALL = "# Written by swarmtrack build. Every node's folder holds the site's key.\n*\n"


def check_folder(out: Path) -> None:
    marker = out / ".gitignore"
    is_build = marker.is_file() and marker.read_bytes() == _IGNORE_ALL.encode()
    if out.is_dir() and not is_build and any(out.iterdir()):
        raise InputError(f"{out}: a build holds the key, so it needs an empty folder or an earlier build's")
    _output(out).check()


def write_build(
    configs: dict[int, Config],
    key: bytes,
    interpreter: Interpreter,
    out: Path,
    owner: Owner,
    last_update: int = 0,
    identity_keys: Mapping[int, bytes] = {},
) -> dict[int, dict[str, bytes]]:
    """Only the owner can enter a node's folder. Gives each node's version."""
    check_folder(out)
    update_keys = owner.key_files([*configs], last_update)
    builds = {
        node: node_files(config, key, interpreter, identity_keys, owner.losses)
        for node, config in configs.items()
    }
    with _output(out).replacing() as staging:
        (staging / ".gitignore").write_bytes(_IGNORE_ALL.encode())
        for node, files in builds.items():
            folder = staging / f"node-{node}"
            flashed = with_lasting_files(files, update_keys[node], interpreter)
            for inner in {posixpath.dirname(name) for name in flashed}:
                (folder / inner).mkdir(parents=True, exist_ok=True)
            for name, data in flashed.items():
                (folder / name).write_bytes(data)
    return builds


def _output(out: Path) -> Output:
    return Output("build", out, [".gitignore"], unlisted.is_of_build, private=True).with_earlier(
        "node-*/**/*"
    )

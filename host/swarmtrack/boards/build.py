"""Writes every board's files into a folder of its own."""

import shutil
from pathlib import Path

from ..errors import InputError
from .compiler import Interpreter
from .node_files import Config, node_files

# Marks the folder as a build's, and keeps the key out of version control.
_IGNORE_ALL = "# Written by swarmtrack build. Every node's folder holds the site's key.\n*\n"


def write_build(configs: dict[int, Config], key: bytes, interpreter: Interpreter, out: Path) -> None:
    """All is compiled before anything is replaced. Only the owner can enter a node's folder."""
    marker = out / ".gitignore"
    is_build = marker.is_file() and marker.read_bytes() == _IGNORE_ALL.encode()
    if out.exists() and not is_build and any(out.iterdir()):
        raise InputError(f"{out}: a build holds the key, so it needs an empty folder or an earlier build's")
    builds = {node: node_files(config, key, interpreter) for node, config in configs.items()}
    out.mkdir(parents=True, exist_ok=True)
    marker.write_bytes(_IGNORE_ALL.encode())
    for earlier in out.glob("node-*/node.json"):
        shutil.rmtree(earlier.parent)
    for node, files in builds.items():
        folder = out / f"node-{node}"
        folder.mkdir(mode=0o700, exist_ok=True)
        for name, data in files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
            path.write_bytes(data)

"""Finished runs, kept so that a sweep can resume and never takes a stale result for a fresh one."""

import functools
import hashlib
import importlib.util
import inspect
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..site import Site

_FORMAT = 1
_TABLE = "runs (digest, seed, measures, PRIMARY KEY (digest, seed))"
_PACKAGES = ("swarmtrack_protocol", "swarmtrack_firmware", "swarmtrack_emulator", "swarmtrack")
_NO_PART_IN_A_RUN = {"boards", "commands", "drivers", "ports", "reproduce", "studies", "writing"}


class Store:
    """A run's measures as JSON text, by its case's digest and its seed. Without a folder, in memory."""

    def __init__(self, folder: Path | None) -> None:
        if folder is not None:
            folder.mkdir(parents=True, exist_ok=True)
        self._path = folder / "runs.sqlite" if folder else ":memory:"
        self._database = sqlite3.connect(self._path, isolation_level=None, timeout=60)
        try:
            self._check_own()
        except InputError:
            self.close()
            raise
        self._execute("PRAGMA journal_mode = WAL")
        self._execute("PRAGMA synchronous = NORMAL")
        self._execute(f"PRAGMA user_version = {_FORMAT}")
        self._execute(f"CREATE TABLE IF NOT EXISTS {_TABLE}")

    def finished(self, digest: str) -> dict[int, str]:
        rows = self._execute("SELECT seed, measures FROM runs WHERE digest = ?", digest)
        return {int(seed): measures for seed, measures in rows}

    def keep(self, digest: str, seed: int, measures: str) -> None:
        self._execute("INSERT OR REPLACE INTO runs VALUES (?, ?, ?)", digest, str(seed), measures)

    def close(self) -> None:
        self._database.close()

    def _check_own(self) -> None:
        """Runs are added to the file, which is never replaced, so it is known by its tables."""
        if self._execute("PRAGMA user_version")[0][0] > _FORMAT:
            raise InputError(f"{self._path}: written by a newer swarmtrack")
        tables = self._execute("SELECT sql FROM sqlite_master WHERE type = 'table'")
        if tables and (f"CREATE TABLE {_TABLE}",) not in tables:
            raise InputError(f"{self._path}: holds no runs of ours. Move it, or name another place")

    def _execute(self, statement: str, *values: object) -> list[Any]:
        try:
            return self._database.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise InputError(f"{self._path}: {error}") from None


def site_digest(site: Site) -> str:
    """Changes with all that can change a run but its seed: settings, the files they name, and our code."""
    digest = hashlib.sha256(_code_digest() + site.model_dump_json().encode())
    for path in _inputs(site):
        status = path.stat()
        digest.update(_file_digest(path, status.st_mtime_ns, status.st_size))
    return digest.hexdigest()[:24]


def measure_digest(measure: Callable[..., object]) -> str | None:
    """Of a function's source; None where that does not settle what it returns, as in a closure."""
    if not inspect.isfunction(measure) or measure.__closure__:
        return None
    try:
        source = inspect.getsource(measure)
    except OSError:
        return None
    return hashlib.sha256(f"{source}{measure.__defaults__}".encode()).hexdigest()[:8]


def _inputs(site: Site) -> Iterator[Path]:
    recorded = (site.recording.readings, site.recording.truth) if site.recording else ()
    yield from filter(None, (site.nodes.file, *recorded))
    yield from site.plugin_files


@functools.cache
def _file_digest(path: Path, changed_ns: int, size: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


@functools.cache
def _code_digest() -> bytes:
    digest = hashlib.sha256()
    for package in _PACKAGES:
        spec = importlib.util.find_spec(package)
        assert spec is not None and spec.origin is not None
        root = Path(spec.origin).parent
        for path in sorted(root.rglob("*.py")):
            if path.relative_to(root).parts[0] not in _NO_PART_IN_A_RUN:
                digest.update(path.read_bytes())
    return digest.digest()

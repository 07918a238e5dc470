"""The rule: a file is replaced only if the same command wrote it, and it is still as written.

A hidden manifest beside the output holds each file's digest. Each output has a manifest of its own, so
commands that write into one folder at once need no lock.
"""

import hashlib
import json
import os
import posixpath
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

from ..errors import InputError
from ..site import Site
from ..site.loader import site_path

Digests = dict[str, list[str]]  # by file name; an interrupted command leaves both the old and the new

_FORMAT = 1
_OWNER_ONLY_FILE = 0o600
_OWNER_ONLY_FOLDER = 0o700
_GATEWAY_DATABASE = "gateway.sqlite"
# A gateway makes some of these only later, so they are its own even while they are absent.
_GATEWAY_FILES = (
    f"{_GATEWAY_DATABASE}*",
    "gateway.lock",
    "settings.request",
    "track.csv",
    "smoothed.csv",
    "rooms.csv",
)


@dataclass(frozen=True)
class Output:
    """The files that one command keeps in a folder."""

    command: str
    folder: Path
    names: Sequence[str]  # within the folder; those that are not written again are removed
    proves_own: Callable[[Path], bool]  # by content, for the files of 0.1.0, which kept no manifest
    inputs: Sequence[Path] = ()
    private: bool = False  # new files are for their owner only
    label: str | None = None  # names the manifest, in place of the command

    @classmethod
    def file(cls, command: str, path: Path, proves_own: Callable[[Path], bool], **options: Any) -> Self:
        """One file that the user names. A link is followed, and stays a link."""
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: this is not a file; name a file for `{command}` to write")
        path = Path(os.path.realpath(path)) if path.is_symlink() else path
        return cls(command, path.parent, [path.name], proves_own, label=path.name, **options)

    def with_earlier(self, pattern: str) -> Self:
        """Also the command's earlier files that match, for an output whose names vary from run to run."""
        recorded = self._recorded()
        found = {path.relative_to(self.folder).as_posix(): path for path in self.folder.glob(pattern)}
        own = [name for name, path in found.items() if name in recorded or self.proves_own(path)]
        return replace(self, names=[*self.names, *own])

    def check(self) -> None:
        """Refuse what `replacing` would, before the long work starts. Changes nothing."""
        nearest = next(path for path in (self.folder, *self.folder.parents) if os.path.lexists(path))
        if not nearest.is_dir():
            raise InputError(f"{nearest} is a file; name a folder for `{self.command}` to write in")
        if not os.access(nearest, os.W_OK):
            raise InputError(f"{nearest}: no permission to write there")
        self._own_digests(self.names)

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """An empty folder for the new files. Once all are complete, each takes its place in one step."""
        self.check()
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=self.folder) as name:
            staging = Path(name)
            yield staging
            written = _files_within(staging)
            new = {name: [_digest(path)] for name, path in written.items()}
            old = self._own_digests([*self.names, *new])
            others = {name: known for name, known in self._recorded().items() if name not in old}
            both = {name: old.get(name, []) + new.get(name, []) for name in old | new}
            self._record(others | both, staging)
            self._make_folders(new)
            for name, path in written.items():
                self._move(path, self.folder / name)
            for name in old.keys() - new.keys():
                self._remove(name)
            self._record(others | new, staging)

    @contextmanager
    def replacing_file(self) -> Iterator[Path]:
        """As `replacing`, for an output of one file: where to write it."""
        (name,) = self.names
        with self.replacing() as staging:
            yield staging / name

    @property
    def _manifest(self) -> Path:
        return self.folder / f".{self.label or self.command}.swarmtrack"

    def _own_digests(self, names: Sequence[str]) -> Digests:
        """Of those files that are present. Raises unless all may be replaced."""
        recorded, digests = self._recorded(), {}
        paths = {name: self.folder / name for name in names}
        is_gateways = cache(lambda folder: (self.folder / folder / _GATEWAY_DATABASE).exists())
        for name, path in paths.items():
            if is_gateways(posixpath.dirname(name)) and any(map(path.match, _GATEWAY_FILES)):
                raise InputError(f"{path}: this is one of the gateway's own files; name another place")
            if self.inputs and path.exists() and any(map(path.samefile, self.inputs)):
                raise InputError(f"`{self.command}` would replace its own input {path}; name another place")
        for name, path in paths.items():
            if not os.path.lexists(path):
                continue
            if path.is_symlink() or not path.is_file():
                raise self._refusal(path, "it is a link or a folder")
            digests[name] = [digest := _digest(path)]
            if path.stat().st_size == 0:  # as `mktemp` leaves it: there is nothing to lose
                continue
            if name in recorded and digest not in recorded[name]:
                raise self._refusal(path, "it has been changed since it was written")
            if name not in recorded and not self.proves_own(path):
                raise self._refusal(path, "nothing shows that it is this command's earlier output")
        return digests

    def _refusal(self, path: Path, cause: str) -> InputError:
        return InputError(
            f"`{self.command}` will not replace {path}: {cause}. Move or delete it, or name another place"
        )

    def _recorded(self) -> Digests:
        if not self._manifest.exists():
            return {}
        try:
            manifest = json.loads(self._manifest.read_bytes())
            if manifest["format"] > _FORMAT:
                raise self._refusal(self._manifest, "a newer swarmtrack wrote it")
            return dict(manifest["sha256"]) if manifest["command"] == self.command else {}
        except (ValueError, KeyError, TypeError):
            raise self._refusal(self._manifest, "it is damaged, or not a manifest") from None

    def _record(self, digests: Digests, staging: Path) -> None:
        staged = staging / self._manifest.name
        staged.write_text(json.dumps({"format": _FORMAT, "command": self.command, "sha256": digests}))
        self._move(staged, self._manifest)

    def _make_folders(self, names: Iterable[str]) -> None:
        innermost = map(Path, {posixpath.dirname(name) for name in names})
        for folder in sorted({folder for inner in innermost for folder in (inner, *inner.parents)}):
            (self.folder / folder).mkdir(_OWNER_ONLY_FOLDER if self.private else 0o777, exist_ok=True)

    def _move(self, staged: Path, path: Path) -> None:
        if path.exists():
            shutil.copymode(path, staged)
        elif self.private:
            staged.chmod(_OWNER_ONLY_FILE)
        staged.replace(path)

    def _remove(self, name: str) -> None:
        """A file, and the subfolders that it leaves empty."""
        (self.folder / name).unlink()
        for folder in Path(name).parents[:-1]:
            if not any((self.folder / folder).iterdir()):
                (self.folder / folder).rmdir()


def site_inputs(site: Site, source: str | Path | None = None) -> list[Path]:
    """The site file, and those files that it names which could also be a command's output."""
    recorded = (site.recording.readings, site.recording.truth) if site.recording else ()
    plan = site.map.plan if site.map.plan and site.map.plan.exists() else None
    return [
        path
        for path in (source and site_path(source), site.nodes.file, site.tracking.survey, *recorded, plan)
        if path
    ]


def _files_within(folder: Path) -> dict[str, Path]:
    """By name. A build has a hundred files for each node, so this spares a look at each."""
    files: dict[str, Path] = {}
    for inner, _, names in sorted(os.walk(folder)):
        place, within = Path(inner), Path(inner).relative_to(folder).parts
        files |= {"/".join((*within, name)): place / name for name in sorted(names)}
    return files


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

"""What each board may be running, as far as `flash`, `build` and `update` have seen. It lies beside the key.

A board has several entries while it is in doubt, as after a build or an update that it has not confirmed. An
update then carries what differs from any of them. A board checks the result, so a wrong ledger harms nothing.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, Self

import filelock
from pydantic import BaseModel, ValidationError

from swarmtrack_protocol.update.parcel import VERSION_PATHS

from ..boards.compiler import Interpreter
from ..errors import InputError

MAX_DOUBTS = 8  # entries of one board; beyond them it is simply sent everything
DIGEST_DIGITS = 16  # against accidents only

Files = dict[str, bytes]  # by path on the board


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:DIGEST_DIGITS]


def of_version(files: Files) -> Files:
    return {path: data for path, data in files.items() if path.startswith(VERSION_PATHS)}


class Holding(BaseModel):
    number: int  # of the update that brought it; 0 by cable
    modules: str  # a key of `Ledger.modules`
    settings: str  # node.json
    key: str  # a digest of site.key


class Board(BaseModel):
    kind: str
    interpreter: Interpreter
    is_flashed: bool  # or else only built
    holdings: list[Holding]
    is_unknown: bool = False  # it may hold something else


class Ledger(BaseModel):
    format: Literal[1] = 1
    number: int = 0  # of the last update
    boards: dict[int, Board] = {}
    modules: dict[str, dict[str, str]] = {}  # the digests of a set of modules, by path
    shut_out: dict[int, bool] = {}  # lost boards that have no successor yet, and whether each is a tag
    key_lines: dict[
        str, int
    ] = {}  # by a digest of the courier key: the key file's later lines, as last written

    @staticmethod
    def path_for(key_file: Path) -> Path:
        return key_file.with_name(f"{key_file.stem}.boards.json")

    @classmethod
    def read(cls, key_file: Path) -> Self:
        path = cls.path_for(key_file)
        try:
            return cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return cls()
        except ValidationError:
            raise InputError(
                f"{path}: this is not a record of boards that this swarmtrack can read. "
                "Without the file, the next update sends everything"
            ) from None

    @classmethod
    @contextmanager
    def editing(cls, key_file: Path) -> Iterator[Self]:
        """Boards may be flashed side by side, so one process edits at a time."""
        path = cls.path_for(key_file)
        partial = path.with_name(f".{path.name}.partial")
        with filelock.FileLock(path.with_name(f".{path.name}.lock")):
            ledger = cls.read(key_file)
            yield ledger
            used = {holding.modules for board in ledger.boards.values() for holding in board.holdings}
            ledger.modules = {name: paths for name, paths in ledger.modules.items() if name in used}
            partial.touch(0o600)
            partial.write_text(ledger.model_dump_json(), encoding="utf-8")
            partial.replace(path)

    def holding(self, files: Files, number: int = 0) -> Holding:
        modules = {
            path: digest(data) for path, data in sorted(of_version(files).items()) if path.endswith(".mpy")
        }
        name = digest(repr(modules).encode())
        self.modules[name] = modules
        settings = files["node.json"].decode()
        return Holding(number=number, modules=name, settings=settings, key=digest(files["site.key"]))

    def note_flashed(self, board: int, kind: str, interpreter: Interpreter, files: Files) -> None:
        self.shut_out.pop(board, None)
        holdings = [self.holding(files)]
        self.boards[board] = Board(kind=kind, interpreter=interpreter, is_flashed=True, holdings=holdings)

    def note_built(self, board: int, kind: str, interpreter: Interpreter, files: Files) -> None:
        """The files may or may not be copied to the board."""
        self.shut_out.pop(board, None)
        known = self.boards.get(board)
        if known is None or (known.kind != kind and not known.is_flashed):
            self.boards[board] = Board(kind=kind, interpreter=interpreter, is_flashed=False, holdings=[])
        if self.boards[board].kind == kind:
            self.note_sent(board, files, 0)

    def note_sent(self, board: int, files: Files, number: int) -> None:
        known, holding = self.boards[board], self.holding(files, number)
        if holding not in known.holdings:
            known.holdings.append(holding)
        if len(known.holdings) > MAX_DOUBTS:
            del known.holdings[1]  # the first is the likeliest, and tells where to call for the board
            known.is_unknown = True

    def note_kept(self, board: int, number: int) -> None:
        """It can no longer be running anything from before."""
        known = self.boards.get(board)
        numbers = [holding.number for holding in known.holdings] if known else []
        if known and number in numbers:
            del known.holdings[: numbers.index(number)]
            known.is_unknown = False

    def note_untried(self, number: int) -> None:
        """No board has kept this update, or ever will."""
        for known in self.boards.values():
            known.holdings = [holding for holding in known.holdings if holding.number != number]

    def note_failed(self, board: int, number: int, is_unfit: bool) -> None:
        """It could not build this update from what it holds, or has gone back to an earlier one."""
        known = self.boards.get(board)
        numbers = [holding.number for holding in known.holdings] if known else []
        if known and number in (numbers if is_unfit else numbers[:1]):
            known.is_unknown = True

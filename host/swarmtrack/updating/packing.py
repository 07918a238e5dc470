"""Works out what differs on each board, and packs it: see `swarmtrack_protocol.update.parcel`."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import xor as xor_numbers
from typing import Any

from swarmtrack_protocol.bits import pack
from swarmtrack_protocol.update import parcel
from swarmtrack_protocol.update.digests import DIGEST_BYTES, expand, synthetic_iv, xor

from ..boards.node_files import Config
from ..errors import InputError
from ..provision.owner import Owner
from .ledger import Files, Ledger, digest, of_version

MAX_WRAPPED_BYTES = 255 * 32  # of HKDF's stream
MAX_PARCEL_BYTES = 600_000  # beside three versions, on the smallest flash
_CHANNEL_KEYS = ("channel", "frequency_khz", "freq_khz", "spreading_factor", "sf")

Lines = frozenset[tuple[int, bytes]]  # of node.json, each with its index


@dataclass(frozen=True)
class Change:
    """What one board is to be sent."""

    files: Files  # the whole new version
    modules: tuple[tuple[str, bytes], ...]  # those that differ; one that is to go has no bytes
    lines: Lines
    has_new_key: bool
    is_whole: bool
    strays: bytes = b""  # see `find_strays`


def find_change(ledger: Ledger, board: int, files: Files, whole: bool = False) -> Change | None:
    """None if the board is known to have these files."""
    known, files = ledger.boards[board], of_version(files)
    modules = {path: data for path, data in files.items() if path.endswith(".mpy")}
    lines = _lines(files["node.json"])
    if whole or known.is_unknown or not known.holdings:
        return Change(files, tuple(sorted(modules.items())), lines, has_new_key=True, is_whole=True)
    wanted = {path: digest(data) for path, data in modules.items()}
    paths = {
        path for held in known.holdings for path, _ in wanted.items() ^ ledger.modules[held.modules].items()
    }
    held_lines = [_lines(held.settings.encode()) for held in known.holdings]
    has_new_key = any(held.key != digest(files["site.key"]) for held in known.holdings)
    if not (paths or has_new_key or any(each != lines for each in held_lines)):
        return None
    changed = tuple((path, modules.get(path, b"")) for path in sorted(paths))
    return Change(files, changed, lines - lines.intersection(*held_lines), has_new_key, is_whole=False)


def channel_of(radio_settings: dict[str, Any]) -> tuple[object, ...]:
    """Two radios of a kind hear each other if this is the same."""
    lora = radio_settings.get("options", {}).get("lora_cfg", {})
    return tuple((radio_settings | lora).get(key) for key in _CHANNEL_KEYS)


def find_strays(configs: Iterable[Config], own: Config, has_key_changed: bool) -> bytes:
    """A board's `strays.json`: where to call for boards that may stay as configured, out of its hearing.

    Each place is the radio's settings and the pace that goes with them, or nulls for the board's own.
    """
    places = {}
    for config in configs:
        radio, settings = config["radio_settings"], config["settings"]
        if config["radio"] != own["radio"]:
            continue
        if channel_of(radio) != channel_of(own["radio_settings"]):
            places[channel_of(radio)] = [radio, settings["update_pace"]]
        elif has_key_changed or settings["site"] != own["settings"]["site"]:
            places[()] = [None, None]
    return json.dumps([*places.values()], separators=(",", ":")).encode() if places else b""


def pack_parcel(changes: dict[int, Change], number: int, trial_ms: int, owner: Owner) -> bytes:
    groups: dict[object, list[int]] = defaultdict(list)
    for board, change in changes.items():
        role = json.loads(change.files["node.json"])["role"]
        groups[role, change.modules, change.is_whole, change.strays, _line_count(change)].append(board)

    # Modules come first, since plans point to them.
    body = bytearray(parcel.COUNT_BYTES + parcel.INDEX_BYTES * len(changes))
    offsets: dict[bytes, int] = {}

    def place(data: bytes) -> tuple[int, int]:
        if data not in offsets:
            offsets[data] = len(body)
            body.extend(data)
        return offsets[data], len(data)

    index = {}
    for boards in groups.values():
        first = changes[boards[0]]
        shared = _shared_lines([changes[board] for board in boards])
        head = pack(parcel.PLAN_FIELDS, (_line_count(first), first.is_whole))
        plan_key = owner.derive(f"plan {number} {digest(b''.join(map(owner.board_key, boards)))}")
        plan = _row(
            wrap(plan_key, b"", _row(head, first.strays, *_numbered(shared))),
            *(
                pack(parcel.ENTRY_FIELDS, place(data)) + _digest(data) + path.encode()
                for path, data in first.modules
            ),
        )
        context = pack(parcel.COUNT_FIELDS, (number,)) + _digest(plan)
        for board in boards:
            record = wrap(
                owner.board_key(board), context, _record(changes[board], shared, trial_ms, plan_key)
            )
            index[board] = pack(parcel.INDEX_FIELDS, (board, *place(record), *place(plan)))
    start = pack(parcel.COUNT_FIELDS, (len(index),)) + b"".join(index[board] for board in sorted(index))
    body[: len(start)] = start
    if len(body) > MAX_PARCEL_BYTES:
        raise InputError(
            f"this update has {len(body):,} bytes, and a board has room for {MAX_PARCEL_BYTES:,}: "
            "change less at a time, or flash the boards"
        )
    return bytes(body) + _digest(bytes(body))


def wrap(key: bytes, context: bytes, plain: bytes) -> bytes:
    """The inverse of `digests.unwrap`."""
    if len(plain) > MAX_WRAPPED_BYTES:
        raise InputError(f"a board's settings may change by {MAX_WRAPPED_BYTES:,} bytes at a time: flash it")
    tag = synthetic_iv(key, context, plain)
    return tag + xor(plain, expand(key, b"stream" + tag, len(plain)))


def _shared_lines(changes: list[Change]) -> Lines:
    """Such as all boards of a group have alike."""
    if len(changes) == 1:
        return frozenset()
    wanted = frozenset().union(*(change.lines for change in changes))
    return wanted.intersection(*(_lines(change.files["node.json"]) for change in changes))


def _record(change: Change, shared: Lines, trial_ms: int, plan_key: bytes) -> bytes:
    terms = (parcel.checksum_term(path, _digest(data)) for path, data in change.files.items())
    head = pack(parcel.RECORD_FIELDS, (reduce(xor_numbers, terms), trial_ms))
    key = change.files["site.key"] if change.has_new_key else b""
    return _row(head, key, plan_key, *_numbered(change.lines - shared))


def _lines(settings: bytes) -> Lines:
    return frozenset(enumerate(settings.split(b"\n")))


def _line_count(change: Change) -> int:
    return change.files["node.json"].count(b"\n") + 1


def _numbered(lines: Lines) -> list[bytes]:
    return [pack(parcel.COUNT_FIELDS, (index,)) + line for index, line in sorted(lines)]


def _row(*fields: bytes) -> bytes:
    return b"".join(pack(parcel.COUNT_FIELDS, (len(field),)) + field for field in fields)


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:DIGEST_BYTES]

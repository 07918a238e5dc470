"""From a site file, or a built-in scenario's name, to a `Site`, and back."""

import copy
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import BaseModel, ValidationError

from ..errors import InputError
from ..inputs.text import read_lines
from ..limits import MAX_KEY_DEPTH, MAX_SITE_FILE_BYTES, MAX_SITE_FILE_LINES
from ..plugins import is_plugin
from .mistakes import describe
from .model import Site

SCENARIOS = Path(__file__).parent.parent / "scenarios"

Overrides = Iterable[str] | Mapping[str, Any]

# tomllib's time and memory grow with the square of a dotted key's length.
_TOO_DEEP = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\]|\\.)*+"|'[^']*+')[ \t]*+){{{MAX_KEY_DEPTH}}}""")
_RIVALS = {"nodes.file": "nodes.count", "nodes.count": "nodes.file"}


def built_in_scenarios() -> list[str]:
    return sorted(path.stem for path in SCENARIOS.glob("*.toml"))


def site_path(source: str | Path) -> Path:
    """The file that a scenario argument stands for."""
    path = Path(source)
    if not path.is_file() and str(source) in built_in_scenarios():
        return SCENARIOS / f"{source}.toml"
    if not path.exists():
        raise InputError(f"{source}: no such file or built-in scenario ({', '.join(built_in_scenarios())})")
    return path


def load_site(source: str | Path, overrides: Overrides = (), scheme: str | None = None) -> Site:
    """Overrides are `section.key=value` texts, or a mapping from `section.key` to a value; None unsets.

    File names in the file are relative to it, and those in overrides to the working directory.
    """
    path = site_path(source)
    lines = list(read_lines(path, MAX_SITE_FILE_BYTES, MAX_SITE_FILE_LINES))
    return parse_site(path, lines, overrides, scheme)


def parse_site(path: Path, lines: list[str], overrides: Overrides = (), scheme: str | None = None) -> Site:
    """As `load_site`, if the file held these lines."""
    data = _parse(path, lines)
    changes = dict(overrides) if isinstance(overrides, Mapping) else dict(map(parse_override, overrides))
    if scheme is not None:
        changes["scheme"] = scheme
    _apply(changes, data)
    try:
        site = Site.model_validate(data)
    except ValidationError as error:
        raise describe(error, path, lines, changes) from None
    anchored: Site = _anchored(site, path.parent.absolute(), set(changes))
    return anchored


def parse_override(text: str) -> tuple[str, Any]:
    """A key and its value, which is TOML or else a bare string. No value unsets the key."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not key or not equals:
        raise InputError(f"--set {text}: write section.key=value")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except (ValueError, RecursionError):
        return key, value or None


def dump_site(site: Site, overrides: Mapping[str, Any] | None = None) -> str:
    """The site as TOML, with only the keys that were given. An override of None removes its key."""
    data = site.model_dump(mode="json", exclude_unset=True, exclude_none=True, by_alias=True)
    data = {"version": site.version, "scheme": site.scheme} | data
    _apply(overrides or {}, data)
    return tomli_w.dumps(data)


def _parse(path: Path, lines: list[str]) -> dict[str, Any]:
    for number, line in enumerate(lines, 1):
        if _TOO_DEEP.search(line):
            raise InputError(f"{path}, line {number}: a key has more than the limit of {MAX_KEY_DEPTH} parts")
    try:
        return tomllib.loads("".join(lines))
    except RecursionError:
        raise InputError(f"{path}: lists or tables are nested too deeply") from None
    except ValueError as error:
        if found := re.fullmatch(r"(.*) \(at line (\d+), column \d+\)", str(error)):
            line = lines[int(found[2]) - 1].strip()
            raise InputError(
                f"{path}, line {found[2]}: not valid TOML: {found[1]}, in {line[:80]!r}"
            ) from None
        raise InputError(f"{path}: not valid TOML: {error}") from None


def _apply(changes: Mapping[str, Any], data: dict[str, Any]) -> None:
    displaced = {_RIVALS[key]: None for key in changes if key in _RIVALS and changes[key] is not None}
    for key, value in {**displaced, **changes}.items():
        parts: list[Any] = key.split(".")
        holder: Any = data
        for depth, part in enumerate(parts, 1):
            if isinstance(holder, list) and part.isdecimal() and int(part) < len(holder):
                part = int(part)
            elif not isinstance(holder, dict):
                raise InputError(f"--set {key}: {'.'.join(parts[: depth - 1])} has no part {part!r}")
            elif part not in holder:
                if value is None:
                    break
                holder[part] = {}
            if depth < len(parts):
                holder = holder[part]
            elif value is None:
                del holder[part]
            else:
                holder[part] = copy.deepcopy(value)


def _anchored(value: Any, folder: Path, overridden: set[str], key: str = "") -> Any:
    """The value with each file name in it made absolute."""

    def inner(name: object, item: Any) -> Any:
        return _anchored(item, folder, overridden, f"{key}.{name}" if key else str(name))

    if key in overridden:
        folder = Path.cwd()
    if isinstance(value, Path):
        return folder / value.expanduser()
    if key == "scheme" and is_plugin(value):
        return str(folder / value)
    if isinstance(value, BaseModel):
        return value.model_construct(
            value.model_fields_set, **{name: inner(name, item) for name, item in value}
        )
    if isinstance(value, dict):
        return {name: inner(name, item) for name, item in value.items()}
    if isinstance(value, list):
        return [inner(index, item) for index, item in enumerate(value)]
    return value

"""From a site file, or a built-in scenario's name, to a `Site`, and back."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import BaseModel, ValidationError

from ..errors import InputError
from ..limits import MAX_SITE_FILE_BYTES
from .model import Site
from .text import read_text

SCENARIOS = Path(__file__).parent.parent / "scenarios"

Overrides = Iterable[str] | Mapping[str, Any]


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
    """Overrides are `section.key=value` texts, or a mapping from `section.key` to a value."""
    path = site_path(source)
    try:
        data = tomllib.loads(read_text(path, MAX_SITE_FILE_BYTES))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}") from None
    changes = dict(overrides) if isinstance(overrides, Mapping) else dict(map(parse_override, overrides))
    if scheme is not None:
        changes["scheme"] = scheme
    for key, value in changes.items():
        *sections, last = key.split(".")
        table = data
        for section in sections:
            table = table.setdefault(section, {})
        table[last] = value
    try:
        site = Site.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    return _anchored(site, path.parent.absolute())


def parse_override(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set {text}: write section.key=value")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), value.strip()


def dump_site(site: Site, overrides: Mapping[str, Any] | None = None) -> str:
    """The site as TOML, with only the keys that were given. An override of None removes its key."""
    data = site.model_dump(mode="json", exclude_unset=True, exclude_none=True, by_alias=True)
    data = {"scheme": site.scheme} | data
    for key, value in (overrides or {}).items():
        *sections, last = key.split(".")
        table = data
        for section in sections:
            table = table.setdefault(section, {})
        table[last] = value
        if value is None:
            del table[last]
    return tomli_w.dumps(data)


def _anchored(value: Any, folder: Path) -> Any:
    if isinstance(value, Path):
        return folder / value
    if isinstance(value, BaseModel):
        fields = {name: _anchored(field, folder) for name, field in value}
        return value.model_construct(value.model_fields_set, **fields)
    return value

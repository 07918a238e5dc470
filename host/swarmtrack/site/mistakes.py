"""Turns a site file's validation error into one message that names the line, the key and the cause."""

import re
import typing
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from ..errors import InputError, suggestion
from ..sensors.kinds import table_of_any_kind
from ..sensors.sensor import Sensor
from .model import Site

KeyPath = tuple[str, ...]

_HEADER = re.compile(r"\s*(\[\[?)([^\[\],=#]+)\]\]?\s*(?:#.*)?$")
_KEY = re.compile(r"([^\[\]{},=#]+)=")


def describe(error: ValidationError, path: Path, lines: list[str], overridden: Iterable[str]) -> InputError:
    # A misspelt key also shows as a missing one; the misspelling is the cause.
    first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    keys = tuple(map(str, first["loc"]))
    if first["type"] == "extra_forbidden":
        problem = f"unknown key; {_hint(keys)}"
    elif first["type"] == "missing":
        problem = "has too few numbers" if keys[-1].isdigit() else "is missing"
    elif first["type"] == "value_error":
        problem = str(first["ctx"]["error"])
    else:
        cause = {"model_type": "should be a table", "path_type": "should be a file name in quotes"}
        wanted = cause.get(
            first["type"], first["msg"].removeprefix("Input ").replace("a valid tuple", "a list")
        )
        problem = f"{wanted}, not {first['input']!r:.60}"
    while keys and keys[-1].isdigit():
        keys = keys[:-1]
    name = ".".join(keys)
    for key in overridden:
        if f"{name}.".startswith(f"{key}.") or key.startswith(f"{name}."):
            return InputError(f"--set {key}: {problem}" if key == name else f"--set {key}: {name}: {problem}")
    line = _line_of(tuple(map(str, first["loc"])), lines)
    return InputError(": ".join(filter(None, [f"{path}, line {line}" if line else str(path), name, problem])))


def all_keys(model: type[BaseModel] = Site, prefix: KeyPath = ()) -> Iterator[KeyPath]:
    """The path of every table and key that a site file may hold."""
    for name, field in model.model_fields.items():
        yield (*prefix, name)
        for inner in _models_in(field.annotation):
            yield from all_keys(table_of_any_kind() if inner is Sensor else inner, (*prefix, name))


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    for argument in typing.get_args(annotation):
        yield from _models_in(argument)
    if isinstance(annotation, type(BaseModel)):
        yield annotation


def _hint(keys: KeyPath) -> str:
    *table, word = (key for key in keys if not key.isdigit() or key is keys[-1])
    if table[:1] == ["sensors"]:
        del table[1:2]  # the sensor's own name
    known = list(all_keys())
    homes = [path[:-1] for path in known if path[-1] == word]
    if homes:
        return (
            f"it belongs under [{'.'.join(homes[0])}]" if homes[0] else "it belongs above the first [table]"
        )
    return suggestion(word, (path[-1] for path in known if list(path[:-1]) == table))


def _line_of(keys: KeyPath, lines: list[str]) -> int | None:
    """The line of the key, or else of the innermost table around it. tomllib keeps no positions."""
    found: dict[KeyPath, int] = {}
    repeats: Counter[KeyPath] = Counter()
    table: KeyPath = ()
    for number, line in enumerate(lines, 1):
        if header := _HEADER.match(line):
            table = _split(header[2])
            found.setdefault(table, number)
            if header[1] == "[[":
                repeats[table] += 1
                table = (*table, str(repeats[table] - 1))
                found[table] = number
        elif key := _KEY.match(line):
            found.setdefault(table + _split(key[1]), number)
    return next((found[keys[:end]] for end in range(len(keys), 0, -1) if keys[:end] in found), None)


def _split(dotted: str) -> KeyPath:
    return tuple(part.strip().strip("\"'") for part in dotted.split("."))

"""Changes values in a TOML text, and keeps its comments where they belong.

tomlkit counts the comments above a table to the table before. They are lifted off that while it changes.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import tomlkit
from tomlkit.items import AoT, Array, Item, Table

from .draft import Difference

_Tail = list[tuple[Any, Item]]  # blank lines and comments, as entries of a table's body


class TomlText:
    def __init__(self, text: str) -> None:
        self._document = tomlkit.parse(text if text.endswith("\n") else f"{text}\n")

    def __str__(self) -> str:
        return self._document.as_string()

    def get(self, path: Sequence[str]) -> Any:
        holder: Any = self._document
        for part in path:
            holder = holder.get(part, {})
        return holder

    def put(self, path: Sequence[str], value: Any) -> None:
        """None removes the key."""
        holder: Any = self._document
        for part in path[:-1]:
            if part not in holder:
                if value is None:
                    return
                is_headed = holder is self._document or isinstance(holder, Table)
                holder[part] = tomlkit.table() if is_headed else tomlkit.inline_table()
            holder = holder[part]
        with _tail_lifted(holder):
            _update(holder, {path[-1]: value})

    def change_tables(self, name: str, keys: Sequence[str], difference: Difference) -> None:
        """`keys` are those of the `[[name]]` tables, in order."""
        if not difference:
            return
        if name not in self._document:
            self._document[name] = tomlkit.aot()
        tables: Any = self._document[name]
        tails = [_lift_tail(table) for table in tables]
        for key, table in zip(keys, tables, strict=True):
            _update(table, difference.changed.get(key, {}))
        for values in difference.added:
            _append(tables, values)
        if tails and difference.added:  # the last comments are about what follows all these tables
            tails[-1:] = [[] for _ in difference.added] + tails[-1:]
        for index in reversed(range(len(keys))):
            if keys[index] in difference.removed:
                self._remove(tables, tails, index)
        if isinstance(tables, AoT):
            for table, tail in zip(tables, tails, strict=False):
                table.value.body.extend(tail)

    def _remove(self, tables: Any, tails: list[_Tail], index: int) -> None:
        """The comments below it stay."""
        tail = tails.pop(index)
        has_comments = any(item.as_string().strip() for _, item in tail)
        if index:
            tails[index - 1] += tail[bool(tails[index - 1]) :] if has_comments else []
        elif has_comments:
            body = self._document.body
            place = next(place for place, (_, item) in enumerate(body) if item is tables)
            _last_body(body[:place], self._document).extend(tail)
        del tables[index]


def _last_body(before: _Tail, document: tomlkit.TOMLDocument) -> _Tail:
    """Where to add text that is to follow these entries."""
    for _, item in reversed(before):
        if isinstance(item, AoT) and len(item):
            return item[-1].value.body
        if isinstance(item, Table):
            return item.value.body
    return document.body


def _append(tables: Any, values: Mapping[str, Any]) -> None:
    table = tomlkit.inline_table() if isinstance(tables, Array) else tomlkit.table()
    _update(table, values)
    if isinstance(table, Table):
        table.trivia.indent = "\n"
    tables.append(table)


def _update(table: Any, values: Mapping[str, Any]) -> None:
    for key, value in values.items():
        if value is None:
            table.pop(key, None)
        elif isinstance(old := table.get(key), Array) and len(old) == len(value):
            for index, part in enumerate(value):  # one by one, for the comments among them
                if old[index] != part:
                    old[index] = _plain(part)
        elif old != value:
            table[key] = _plain(value)


def _plain(value: Any) -> Any:
    """Whole numbers as people write them."""
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _lift_tail(table: object) -> _Tail:
    tail: _Tail = []
    while isinstance(table, Table) and table.value.body and table.value.body[-1][0] is None:
        tail.insert(0, table.value.body.pop())
    return tail


@contextmanager
def _tail_lifted(table: Any) -> Iterator[None]:
    tail = _lift_tail(table)
    yield
    if tail:
        table.value.body.extend(tail)

"""Nodes and tags travel as numbers, but people name them."""

import itertools
from collections import defaultdict
from collections.abc import Iterable


def number_labels(labels: Iterable[str], greatest: int) -> dict[str, int]:
    """A label that is a number up to `greatest` keeps it. Others get the free numbers from 1 on, in order.

    `007` and `7` are two labels, and the shorter has the number. Only 0 is the same however it is spelled.
    """
    distinct = list(dict.fromkeys(labels))
    numeric = [label for label in distinct if _is_number(label) and int(label) <= greatest]
    holders = {int(label): label for label in sorted(numeric, key=len, reverse=True)}
    kept = {label: int(label) for label in numeric if int(label) == 0 or holders[int(label)] == label}
    free = itertools.filterfalse(holders.__contains__, itertools.count(1))
    return {label: kept[label] if label in kept else next(free) for label in distinct}


class Spellings:
    """Finds a label although a spreadsheet has dropped its leading zeros, or a logger has added some."""

    def __init__(self, labels: Iterable[str]) -> None:
        self._by_number: dict[str, list[str]] = defaultdict(list)
        for label in filter(_is_number, dict.fromkeys(labels)):
            self._by_number[label.lstrip("0")].append(label)

    def meant(self, text: str) -> str:
        """The label that has the same number, if just one has; else the text."""
        same = self._by_number.get(text.lstrip("0"), []) if _is_number(text) else []
        return same[0] if len(same) == 1 else text


def _is_number(label: str) -> bool:
    return label.isascii() and label.isdigit()

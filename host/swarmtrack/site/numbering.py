"""Nodes and tags travel as numbers, but people name them."""

import itertools
from collections.abc import Iterable


def number_labels(labels: Iterable[str], greatest: int) -> dict[str, int]:
    """A label that is a number up to `greatest` keeps it. Others get the free numbers from 1 on, in order."""
    distinct = list(dict.fromkeys(labels))
    kept = {label: int(label) for label in distinct if _is_number(label) and int(label) <= greatest}
    free = itertools.filterfalse(set(kept.values()).__contains__, itertools.count(1))
    return {label: kept[label] if label in kept else next(free) for label in distinct}


def _is_number(label: str) -> bool:
    return label.isascii() and label.isdigit()

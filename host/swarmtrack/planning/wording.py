"""Counts and lists in the sentences of `check`."""

from ..site import Layout

MAX_NAMED = 8


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * int(number != 1)}"


def listed(names: list[str]) -> str:
    more = f" and {len(names) - MAX_NAMED:,} more" if len(names) > MAX_NAMED else ""
    return ", ".join(names[:MAX_NAMED]) + more


def about(value: float) -> str:
    """To two digits, or three from 100 on, without an exponent."""
    return f"{float(f'{value:.{2 if value < 100 else 3}g}'):,.12g}"


def board_name(layout: Layout, index: int) -> str:
    node, name = layout.ids[index], layout.names[index]
    return "the sink" if index == 0 else f"node {node}" + ("" if name == str(node) else f" ({name})")

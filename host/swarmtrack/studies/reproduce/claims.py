"""A paper's claims beside our figures."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from .. import Interval


class Claim(NamedTuple):
    text: str
    paper: str
    ours: Interval
    reproduced: bool
    cause: str


def show(interval: Interval) -> str:
    """Three digits, with the 95% interval where there is one."""
    value, low, high = (
        f"{number:#.3g}".rstrip(".") if abs(number) < 1000 else f"{number:,.0f}" for number in interval
    )
    return value if math.isnan(interval.low) or low == high else f"{value} ({low} to {high})"


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def claims_table(claims: Sequence[Claim]) -> str:
    rows = [(c.text, c.paper, show(c.ours), "yes" if c.reproduced else "**no**", c.cause) for c in claims]
    return markdown(("Claim", "Paper", "Ours (95% interval)", "Reproduced", "Cause"), rows)

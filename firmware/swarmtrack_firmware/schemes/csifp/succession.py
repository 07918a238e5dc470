"""Rules for the next head. Each picks one of the candidates, or None to keep the present head."""

from swarmtrack_protocol.native import const

from ...intmath import hypot, muldiv

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from collections.abc import Callable

    from ...roles.node import Node
    from .head import Entry


def _best(node: "Node", candidates: "list[Entry]", merit: "Callable[[Entry], int]") -> "Entry | None":
    best = max(candidates, key=lambda entry: (merit(entry), entry.id)) if candidates else None
    return best if best and best.id != node.id else None


def _when_unfit(node: "Node", candidates: "list[Entry]", merit: "Callable[[Entry], int]") -> "Entry | None":
    """Eq. 14: a head that is itself a candidate stays."""
    return None if node.id in [entry.id for entry in candidates] else _best(node, candidates, merit)


def attraction(node: "Node", entry: "Entry", predicted: "tuple[int, int]") -> int:
    """Eqs. 10-13, in 2**20ths."""
    settings = node.settings
    tuning = settings.tuning
    ahead_x, ahead_y = predicted[0] - settings.x, predicted[1] - settings.y
    x, y = entry.x - settings.x, entry.y - settings.y
    ahead = hypot(ahead_x, ahead_y) + 1
    distance = hypot(x, y)
    cosine = (muldiv(ahead_x, 1024, ahead) * x + muldiv(ahead_y, 1024, ahead) * y) // (distance + 1)
    share = (distance << 10) // min(settings.range, 2 * node.sensor.reach)
    far = share * share >> 10 if share < 1024 else 0
    return tuning["alpha"] * cosine + tuning["beta"] * far + tuning["gamma"] * (entry.battery >> 6)


def most_attractive(node: "Node", candidates: "list[Entry]", predicted: "tuple[int, int]") -> "Entry | None":
    return _when_unfit(node, candidates, lambda entry: attraction(node, entry, predicted))


def farthest(node: "Node", candidates: "list[Entry]", predicted: "tuple[int, int]") -> "Entry | None":
    settings = node.settings
    return _when_unfit(node, candidates, lambda entry: hypot(entry.x - settings.x, entry.y - settings.y))


def nearest(node: "Node", candidates: "list[Entry]", predicted: "tuple[int, int]") -> "Entry | None":
    return _best(node, candidates, lambda entry: -hypot(entry.x - predicted[0], entry.y - predicted[1]))

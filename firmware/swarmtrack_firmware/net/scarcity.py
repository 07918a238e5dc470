"""How scarce a node's energy is, as one small number in its beacon, and what others make of that.

In battery mode relaying and leading drain a node most, so both go to those with the most charge left. Each
step of scarcity is a third less charge. 0 is a node on mains or, on a site with none, the largest battery
when nearly full.
"""

from swarmtrack_protocol.link.beacon import MAX_SCARCITY
from swarmtrack_protocol.native import const

STEP_COST = const(12)  # of a route, for each step: one and a half short hops
CAPACITY_BITS = const(10)  # of `Settings.capacity`

_TWO_THIRDS = const(43690)  # of a full charge
_STEP_PARTS = const(4)  # of `nearby`: more than the margin by which an heir must be nearer


def scarcity(charge: int, capacity: int, before: int) -> int:
    """A voltage wavers, so the number falls only by two steps or more."""
    left = (charge * capacity) >> CAPACITY_BITS
    steps = 0
    while left < _TWO_THIRDS and steps < MAX_SCARCITY:
        left += left >> 1
        steps += 1
    return before if steps == before - 1 else steps


def remoteness(distance: int, steps: int, reach: int, nearby: int) -> int:
    """A leader's distance from its target, lengthened for scarcity.

    One that is far would not hear all who sense the target, so no charge makes up for that.
    """
    is_far = distance > min(reach, nearby >> 1)
    return distance + (MAX_SCARCITY if is_far else steps) * (nearby // _STEP_PARTS)

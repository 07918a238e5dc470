"""Whom a leader asks, and to whom it hands a track over."""

from swarmtrack_protocol.kinds import SINK
from swarmtrack_protocol.native import const

from ...filters.gaussian import FINE_BITS
from ...intmath import hypot

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...filters.gaussian import Gaussian
    from ...net.mesh import Neighbour
    from ...roles.node import Node
    from .track import Track

LOW_BATTERY = const(6553)
_MOST_ASKED = const(8)


def _variance(xx: int, yx: int, yy: int) -> int:
    """Of x plus y, given the information, where information 1024 on one axis has variance 1024."""
    return (1 << 22) // max(1, (xx * yy - yx * yx) // (xx + yy + 3 >> 2))


def choose(node: "Node", me: "Neighbour", track: "Track", least_heard: int) -> "list[Neighbour]":
    """The nodes yet to answer that cut the variance most for each joule, until more would add little."""
    tuning = node.settings.tuning
    belief = track.belief
    x = belief.mean[0] >> FINE_BITS
    y = belief.mean[1] >> FINE_BITS
    spread = (belief.spread() >> FINE_BITS) + 1
    heard = [reading.sender for reading in track.readings if reading.used]
    views = []
    sharpest = 1 << 20
    for who in [me] + node.neighbours:
        if who.id != SINK and (who in heard or who not in track.answered):
            sensor = node.sensors[who.sensor]
            distance = hypot(x - who.x, y - who.y) + 1
            if distance < sensor.reach + spread or who in heard:
                far = min(hypot(distance, spread >> 1), 2 * sensor.reach)
                radial = sensor.sigma(far) if sensor.form else 1 << 20
                across = 1 + (far * sensor.bearing_sigma >> 14) if sensor.bearing_sigma else 1 << 20
                sharpest = min(sharpest, radial, across)
                views.append(
                    (who, (x - who.x << 7) // distance, (y - who.y << 7) // distance, radial, across)
                )

    # Sensors far sharper than the prediction count alike, which keeps the sums small.
    unit = max(sharpest, spread >> 3)
    xx = yy = all_xx = all_yy = max(1, min(16, (45 * unit // spread) ** 2 if unit < spread else 16))
    yx = all_yx = 0
    options = []
    for who, cos, sin, radial, across in views:
        radial = who.trust * min(256, (unit << 8) // radial) ** 2 >> 10
        across = who.trust * min(256, (unit << 8) // across) ** 2 >> 10
        a = radial * cos * cos + across * sin * sin >> 14
        b = (radial - across) * cos * sin >> 14
        c = radial + across - a
        all_xx += a
        all_yx += b
        all_yy += c
        if who in heard:
            xx += a
            yx += b
            yy += c
        else:
            options.append((who, a, b, c))

    enough = min(1024, (max(spread >> 3, tuning["accuracy"]) << 5) // unit)
    goal = (_variance(all_xx, all_yx, all_yy) * tuning["slack"] >> 4) + enough * enough
    variance = _variance(xx, yx, yy)
    chosen = []  # type: list[Neighbour]
    while options and len(chosen) < _MOST_ASKED:
        if variance <= goal and len(heard) + len(chosen) >= least_heard:
            break
        best = options[0]
        most = -1
        for option in options:
            who, a, b, c = option
            worth = (variance - _variance(xx + a, yx + b, yy + c) << 6) // (who.link_cost + 16)
            if worth > most:
                best = option
                most = worth
        gain = variance - _variance(xx + best[1], yx + best[2], yy + best[3])
        if gain < variance >> 4 and len(heard) + len(chosen) >= least_heard:
            break
        options.remove(best)
        chosen.append(best[0])
        xx += best[1]
        yx += best[2]
        yy += best[3]
        variance = _variance(xx, yx, yy)
    # The first is the deputy, who must be near the target to take it up.
    for view in views:
        who = view[0]
        if who in chosen and hypot(x - who.x, y - who.y) < hypot(x - chosen[0].x, y - chosen[0].y):
            chosen.remove(who)
            chosen.insert(0, who)
    return chosen


def choose_heir(node: "Node", belief: "Gaussian") -> "Neighbour | None":
    """The node nearest to where the target is heading, if it is much nearer than this one."""
    mean = belief.mean
    spread = belief.spread()
    x = mean[0] + 2 * mean[2] >> FINE_BITS
    y = mean[1] + 2 * mean[3] >> FINE_BITS
    least = (
        hypot(x - node.settings.x, y - node.settings.y) - (spread >> FINE_BITS) - node.settings.nearby // 7
    )
    if node.board.battery() < LOW_BATTERY:
        least = node.sensor.reach
    heir = None
    for neighbour in node.neighbours:
        if neighbour.id != SINK and neighbour.trust > 7 and spread < 32768:
            distance = hypot(x - neighbour.x, y - neighbour.y)
            if distance < least:
                heir = neighbour
                least = distance
    return heir

"""What a node is told before it starts: its own facts and site-wide constants, as JSON values.

Positions and distances are in position units, a power of two of a metre chosen so that a sensor's reach is
at most 8192 of them; coordinates are never negative. Angles are 65536ths of a turn, counter-clockwise
from +x. Speeds are position units a period.
"""

import sys

from swarmtrack_protocol.native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from collections.abc import Sequence  # noqa: F401
    from typing import Any


def load(module: str, name: str) -> "Any":
    """Import by name, so that a board needs only the files that its settings call for."""
    return getattr(sys.modules.get(module) or __import__(module, None, None, (name,)), name)


class Settings:
    # Not in node.json: what `main.py` has chosen to run.
    folder = ""
    version = 0  # the number of the update that brought it; 0 by cable
    is_on_trial = False

    # In node.json only where there are any.
    tag_boards = ()  # type: Sequence[int]
    lost_tags = ()  # type: Sequence[int]  # an id for each tag board that has been shut out

    if TYPE_CHECKING:
        node = 0
        x = 0
        y = 0
        heading = 0
        sensor = 0  # index into `sensors`
        mount = {}  # type: dict[str, Any]  # height, field of view and masks; empty where there are none

        site = 0  # 30-bit fingerprint of every width and scale that boards and gateway must agree on
        description = ""  # of those, in hexadecimal; only the sink has it, to hand to its gateway
        site_id = 0  # a digest of scheme, period and units alone; likewise the sink's
        scheme = ""  # module name
        sensors = []  # type: list[dict[str, Any]]  # see `Sensor`
        tuning = {}  # type: dict[str, int]  # the scheme's own constants
        field = []  # type: list[int]  # least x, least y, greatest x, greatest y that a target may reach
        area = []  # type: list[int]  # the same for the nodes themselves, or for the field where the site gives one
        node_count = 0
        id_bits = 0  # enough for every node
        position_bits = 0
        fraction_bits = 0  # a metre is 1 << fraction_bits position units
        max_speed = 0
        push = 0  # 256 times the deviation of a period's change in speed, per axis
        samples = 0

        period_ms = 0
        pace_ms = 0  # the unit of the network's own timeouts: the period, unless that is long
        guard_ms = 0  # the clocks' tolerance
        slot_ms = 0  # time for a short packet to be sent, heard and acted on
        notice_ms = 0  # the most that an idle board takes to notice a question and have its answer ready
        reply_ms = 0  # allowed beside the slots for any reply, since the other board may be busy
        spread_ms = 0  # beacons that one event sets off are spread over this long
        talk_ms = 0  # over which a scheme lays out its talk: the period or, in battery mode, perhaps less
        stream_ms = 0  # streamed readings leave within this long of the guard
        call_ms = call_spread_ms = 0  # a tag calls so long before a period starts, and up to so much earlier
        packet_us = 0  # airtime is packet_us + byte_us * size
        byte_us = 0
        range = 0  # of the radio
        has_fixed_power = False  # so a packet goes that far, whatever its reach
        nearby = 0  # a reach that takes in a typical node's useful neighbours
        reach_costs = []  # type: list[int]  # energy of a hop at each reach code, overhearing included
        health_ms = 0
        greeting_ms = 0  # the first health report goes within this time of joining,
        roll_call_ms = 0  # or within this where the network has just been founded
        update_pace = []  # type: list[int]  # the host's `provision.update_pace.Pace`

        # Battery mode's, which the host's `wire/schedule.py` explains. `repeat_ms` is 0 in other modes.
        wake_ms = least_margin_ms = drift = deep_sleep_ms = 0
        meeting_periods = meeting_ms = repeat_ms = linger_ms = settle_ms = first_scan_ms = most_rests = 0
        calls_ms = watch_periods = 0
        turns = first_turn_ms = turn_ms = prepare_ms = opening_ms = jitter_ms = newcomers_ms = packet_ms = 0
        closing_ms = late_ms = work_ms = 0
        steps = last_step_ms = step_ms = step_spread_ms = busy_ms = relay_toll = 0
        capacity = 0  # of its battery, in 1024ths of the most on the site: see `net.scarcity`

    def __init__(self, values: "dict[str, Any]") -> None:
        for name in values:
            setattr(self, name, values[name])
        self.tuning = dict(self.tuning)

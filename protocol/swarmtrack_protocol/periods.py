"""Which period owns a reading: one rule for the nodes' schemes and the gateway's."""


def reading_period(period: int, phase_ms: int, guard_ms: int) -> int:
    """The period whose estimate uses a reading taken `phase_ms` into `period`.

    An estimate is for a period's start, and uses the readings since the last start. Clocks agree only within
    `guard_ms`, so a reading that late still counts for the start just past. It works on numpy arrays too.
    """
    return period + (phase_ms > guard_ms)

"""The types of serial frame. `frames.cddl` gives the fields of each."""

from ..native import const

VERSION = const(2)

# From the sink. Ticks and reports are numbered, and kept until the gateway confirms them.
HELLO = const(0)
TICK = const(1)
REPORT = const(2)
SETTINGS = const(3)
RESUME = const(4)
DESCRIPTION = const(9)

# To the sink.
CLOCK = const(5)
CONFIRM = const(6)
RESEND = const(7)
SET = const(8)
DESCRIBE = const(10)

MAX_COUNT = const(0x3FFFFFFF)  # sequence numbers wrap here

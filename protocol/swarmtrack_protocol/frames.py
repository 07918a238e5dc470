"""The types of serial frame. `frames.cddl` gives the fields of each."""

from .native import const

VERSION = const(1)

# From the sink. Ticks and reports are numbered, and kept until the gateway confirms them.
HELLO = const(0)
TICK = const(1)
REPORT = const(2)
SETTINGS = const(3)
RESUME = const(4)

# To the sink.
CLOCK = const(5)
CONFIRM = const(6)
RESEND = const(7)
SET = const(8)

MAX_COUNT = const(0x3FFFFFFF)  # sequence numbers wrap here

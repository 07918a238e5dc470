"""The types of serial frame. `frames.cddl` gives the fields of each."""

from ..native import const

VERSION = const(3)

# From the sink. Ticks and reports are numbered, and kept until the gateway confirms them.
HELLO = const(0)
TICK = const(1)
REPORT = const(2)
RESUME = const(4)
DESCRIPTION = const(9)

# To the sink.
CLOCK = const(5)
CONFIRM = const(6)
RESEND = const(7)
DESCRIBE = const(10)

# Both ways.
UPDATE = const(11)

# Only sinks of versions 1 and 2 take `SET`, and answer it.
SET = const(8)
SETTINGS = const(3)

MAX_COUNT = const(0x3FFFFFFF)  # sequence numbers wrap here

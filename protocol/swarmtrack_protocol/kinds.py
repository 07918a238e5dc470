"""Radio message kinds, and the limits that nodes and gateway share."""

from .native import const

CHALLENGE = const(0)
BEACON = const(1)
ACK = const(2)
HEALTH = const(3)
READINGS = const(4)
ESTIMATE = const(5)
FIRST_SCHEME_KIND = const(7)  # a scheme numbers its own kinds from here to 15

# How the packets of `update.packets` start. Those up to LAST_UPDATE_NEWS may be a reason to load the agent.
FIRST_UPDATE_KIND = const(0x40)
LAST_UPDATE_NEWS = const(0x42)
UPDATE_MARK_BYTES = const(3)
STANDING_BYTES = const(6)  # a HEALTH message of this length is a board's standing in an update

SINK = const(0)
EVERYONE = const(16383)
GATEWAY = const(0xFFFF)  # as the sender of an update's packets
MAX_PAYLOAD_BYTES = const(239)

# The network period at track time 0. Periods count from before it, so that none is negative.
ORIGIN_PERIOD = const(65536)

"""Every timer of a board. Of timers that fall due together, none may count on running first."""

from swarmtrack_protocol.native import const

# The network's.
BEACON_TIMER = const(0)  # a beacon is due
SEEK_TIMER = const(1)  # the next step of joining; on the sink, the next wave too
RETRY_TIMER = const(2)  # the next hop has not answered a report
HEALTH_TIMER = const(3)

# Battery mode's.
SLEEP_TIMER = const(4)  # the receiver goes on or off
REPEAT_TIMER = const(5)  # a node's moment to repeat a meeting's wave
DEEP_SLEEP_TIMER = const(6)  # a tag has sent all, and has long to wait

UPDATE_TIMER = const(7)  # the agent's next step, or a call for boards that an update has left behind

# A scheme numbers its own within these.
FIRST_SCHEME_TIMER = const(8)
LAST_SCHEME_TIMER = const(23)

# The sink and a tag run no scheme, so theirs lie in that range.
TICK_TIMER = const(8)  # the sink: a period begins
HELLO_TIMER = const(9)  # the sink: it asks the gateway for the time
RESEND_TIMER = const(10)  # the sink: the serial line has carried the last piece
CALL_TIMER = const(8)  # a tag: its call is due

# A real board's own, which its node never sees.
DRIVER_TIMER = const(24)  # poll the sensor
CONSOLE_TIMER = const(25)  # serve the serial line
SILENCE_TIMER = const(26)  # the radio has heard nothing for long

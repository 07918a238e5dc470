"""The one-hop messages of `frugal`, with field widths in bits. An id has the site's `id_bits`.

ASK       reach code 5; then for each track: its name (see `estimate`); if that is negative, where it is
          expected (x and y in steps of 32 units, vx and vy 6 each in 24ths of the top speed, the bits in its
          deviation less six 3); how remote the leader is from it 2; first round 1; a count less one 3, and
          that many ids. The first id of a first round is the deputy.
ANSWER    the leader's low bits 3; then for each track that asked: a one, its index in the ASK 2, heard 1 and,
          if heard: crowded 1 (only where tracks have names), taken by another leader 1, aged 1 and then the
          age in 16ths of a period 4, doublings of the deviation 2, distance, bearing. The sensor's noise sets
          how many bits the last two keep.
HANDOVER  the heir's id, name, period 2, idle 5, careful 4, score 4, noise 8, repeat 8; x, vx, y, vy; then for
          the position rows and the velocity rows of the factor: a fixed point 3, and for each entry a bit
          that says whether its 8 follow.
ACCEPT    the old leader's low byte.
"""

from .native import const

ASK = const(7)
ANSWER = const(8)
HANDOVER = const(9)
ACCEPT = const(10)

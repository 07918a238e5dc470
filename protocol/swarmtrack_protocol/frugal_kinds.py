"""The one-hop messages of `frugal`. Ids take the site's `id_bits`; names are as in `estimate`.

ASK       reach code 5, first round 1; for each track: name, its expected place if names need one (two
          coordinates in 64 units), a count 4, and that many ids. The first id of a first round is the deputy.
ANSWER    the leader's low bits 3; for each track that asked: its index in the ASK 2, heard 1 and, if heard,
          taken by another leader 1, aged 1, [age in 16ths of a period 4], blur, distance, bearing.
          The sensor's noise sets how many bits the last two get.
HANDOVER  the heir's id, name, reach code 5, three counters of 8, position, velocity; then for the position and
          the velocity rows of the factor a fixed point, and for each entry a bit that says whether it follows.
ACCEPT    the old leader's id.
"""

from .native import const

ASK = const(7)
ANSWER = const(8)
HANDOVER = const(9)
ACCEPT = const(10)

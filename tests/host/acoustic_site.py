"""A fifth of the CSIFP paper's site, at the same density: quick to emulate."""

SMALL_ACOUSTIC = {
    "nodes.count": 40,
    "nodes.field_m": [440, 280],
    "nodes.sink_m": [220, 140],
    "target.start_m": [40, 120],
    "target.velocity_m_s": [9, 1],
    "target.free_s": 35,
    "csifp.particles": 100,
}

"""The overflows of a node's health report, in words."""

from swarmtrack_protocol.link import health

_TEXTS = {
    health.SIGHTINGS_FULL: "senses more targets than it can keep readings of",
    health.TRACKS_FULL: "has no room for another track (tracking.tracks_per_node)",
    health.SECOND_TAG: "senses several tags, but the scheme follows only one",
}


def overflow_texts(overflows: int) -> list[str]:
    """For each bit that is set, words that follow a node's name."""
    return [text for bit, text in _TEXTS.items() if overflows & bit]

"""The sink's record of the settings changed over the air, which its beacons spread.

The version moves whenever a value does, and is never 0 again. The record outlasts a power cut, but applies
only to the settings that it was made on, so flashing new ones clears it.
"""

import struct

from swarmtrack_protocol.link.changes import decode_changes, encode_changes
from swarmtrack_protocol.native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..board import Board
    from ..settings import Settings
    from .beacons import Beacons
    from .founder import Founder

_MAX_CHANGES = const(16)  # every beacon carries them all
_MAX_VERSION = const(255)
_DIGEST_BITS = const(30)
_TURN_BITS = const(7)  # the digest is rotated before each value, so that their order counts


def _digest(settings: "Settings") -> bytes:
    digest = settings.site_id
    for name in sorted(settings.tuning):
        high, low = divmod(digest, 1 << _TURN_BITS)
        digest = (high | (low << (_DIGEST_BITS - _TURN_BITS))) ^ settings.tuning[name]
    return struct.pack(">I", digest)


class Publisher:
    def __init__(self, board: "Board", settings: "Settings", beacons: "Beacons", founder: "Founder") -> None:
        self.board = board
        self.settings = settings
        self.beacons = beacons
        self.founder = founder
        self.version = 0
        self.values = {}  # type: dict[int, int]  # by index among the sorted names of the tuning
        self._digest = _digest(settings)

    def start(self) -> None:
        stored = self.board.load("changes")
        if stored and stored.startswith(self._digest):
            self.beacons.changes = stored[len(self._digest) :]
            self.version, self.values = decode_changes(self.beacons.changes)

    def publish(self, wanted: "dict[int, int]") -> bool:
        """Spread the values that differ from the flashed ones, or did before. False: unknown or too many."""
        flashed = [value for _, value in sorted(self.settings.tuning.items())]
        if max(wanted) >= len(flashed):
            return False
        news = {
            index: value for index, value in wanted.items() if value != flashed[index] or index in self.values
        }
        values = dict(self.values)
        values.update(news)
        if len(values) > _MAX_CHANGES:
            return False
        if values != self.values:
            self.values = values
            self.version = self.version % _MAX_VERSION + 1
            self.beacons.changes = encode_changes(self.version, values)
            self.board.store("changes", self._digest + self.beacons.changes)
        if news:
            self.founder.spread_news()
        return True

"""Settings changed over the air. A node's tuning is always the flashed one with the latest changes on top."""

from swarmtrack_protocol.link.changes import decode_changes


class Changes:
    def __init__(self, tuning: "dict[str, int]") -> None:
        self.tuning = tuning
        self.version = 0
        self._flashed = []  # type: list[tuple[str, int]]  # sorted; copied only when a change comes

    def apply(self, changes: bytes) -> None:
        self.version, values = decode_changes(changes)
        self._flashed = self._flashed or sorted(self.tuning.items())
        self.tuning.update(self._flashed)
        for index, value in values.items():
            name, _ = self._flashed[index]
            self.tuning[name] = value

"""The overrides that `swarmtrack set` has put in force, and how it reaches a sink of serial format 1 or 2.

For such a sink it leaves a request in the gateway's folder, which the gateway offers until it answers.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from swarmtrack_protocol.serial.frames import TICK

from .line.items import Frame

REQUEST_FILE = "settings.request"


@dataclass(frozen=True)
class Request:
    number: int
    overrides: list[str]  # all that are in force, as `section.key=value`
    values: list[int]  # the whole tuning, in order of name

    @classmethod
    def waiting_in(cls, folder: Path) -> Self | None:
        try:
            return cls(**json.loads((folder / REQUEST_FILE).read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return None

    def leave_in(self, folder: Path) -> None:
        partial = folder / f"{REQUEST_FILE}.{self.number}"
        partial.write_text(json.dumps(asdict(self)))
        partial.replace(folder / REQUEST_FILE)

    def withdraw(self, folder: Path) -> None:
        if self.waiting_in(folder) == self:
            (folder / REQUEST_FILE).unlink(missing_ok=True)


@dataclass(frozen=True)
class InForce:
    """What the sink spreads, as kept under `settings` in the database."""

    overrides: list[str]
    version: int = 0
    request: int | None = None  # the last one answered
    accepted: bool = True
    boot: int | None = None  # of the sink, when it answered

    def answered(self, request: Request, answer: list[int]) -> tuple["InForce", str]:
        """What is in force after the sink's answer, and words for the log."""
        boot, _, accepted, version = answer
        overrides = request.overrides if accepted else self.overrides
        text = f"version {version}: {', '.join(overrides) or 'as flashed'}"
        after = InForce(overrides, version, request.number, bool(accepted), boot)
        return after, text if accepted else "refused by the sink"

    def is_undone_by_flashing(self, frames: list[Frame]) -> bool:
        """Only flashing takes the version back to 0, and the boot after it shows that at once."""
        return any(frame.type == TICK and frame.kind == 0 and frame.boot != self.boot for frame in frames)

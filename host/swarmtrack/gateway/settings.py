"""Changing settings over the air. `swarmtrack set` leaves a request in the gateway's folder, and the gateway
offers it to the sink until the sink answers."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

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

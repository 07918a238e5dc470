"""What a sweep varies."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..limits import MAX_SWEEP_CASES
from ..schemes.in_memory import Create


@dataclass(frozen=True)
class Case:
    """A scenario under one scheme and one choice of settings. A sweep runs it once for each seed."""

    scenario: str | Path
    scheme: str | Path | Create | None = None  # the scenario's own where unset
    settings: Mapping[str, Any] = field(default_factory=dict)  # as with --set: {"radio.loss": 0.1}
    label: str = ""

    def __str__(self) -> str:
        parts = [f"{key}={value}" for key, value in self.settings.items()]
        subject = getattr(self.scheme, "__name__", self.scheme or self.scenario)
        return self.label or " ".join([str(subject), *parts])


def grid(
    scenario: str | Path,
    schemes: Sequence[str | Path | Create | None] = (None,),
    settings: Mapping[str, Sequence[Any]] | None = None,
) -> list[Case]:
    """Every scheme under every combination of the settings' values. The scheme changes fastest."""
    settings = settings or {}
    count = len(schemes) * math.prod(map(len, settings.values()))
    if count > MAX_SWEEP_CASES:
        raise InputError(f"the sweep has {count:,} cases; the limit is {MAX_SWEEP_CASES:,}")
    return [
        Case(scenario, scheme, dict(zip(settings, values, strict=True)))
        for *values, scheme in itertools.product(*settings.values(), schemes)
    ]

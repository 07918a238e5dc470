"""What `check` finds of a draft, as the page shows it."""

from typing import Any

import numpy as np

from ..planning.coverage import Coverage
from ..planning.room_survey import RoomsAlone
from ..planning.survey import Survey
from ..site import Layout, Site

ERROR_STEPS_M = (0.5, 1, 1.5, 2, 3)
# A cell's grade is one of these, or else a digit that counts the steps below its error.
_NOT_COUNTED, _BLIND, _UNFIXED = " ", "b", "u"
# Of a site that has no sink or node yet.
NO_FINDINGS = {
    "is_complete": False,
    "facts": {},
    "warnings": [],
    "faults": [],
    "error_steps_m": [],
    "coverage": [],
}


def findings(site: Site, layout: Layout) -> dict[str, Any]:
    survey = Survey.of(site, layout) if site.has_positions else RoomsAlone.of(site, layout)
    return {
        "is_complete": True,
        "facts": survey.facts(),
        "warnings": survey.warnings(),
        "faults": survey.faults(),
        "error_steps_m": ERROR_STEPS_M,
        "coverage": [_graded(floor) for floor in survey.floors] if isinstance(survey, Survey) else [],
    }


def _graded(coverage: Coverage) -> dict[str, Any]:
    """A text for each row of cells, from the top down."""
    steps = np.searchsorted(ERROR_STEPS_M, coverage.error_m).astype("U1")
    cases = [~coverage.counts | coverage.masked, coverage.blind, coverage.unfixed]
    grades = np.select(cases, [_NOT_COUNTED, _BLIND, _UNFIXED], steps)
    return {
        "floor": coverage.floor,
        "box_m": coverage.field_m,
        "rows": list(map("".join, grades[::-1].tolist())),
    }

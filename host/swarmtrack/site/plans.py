"""The `[[plans]]` tables: a picture of each floor, for the page to draw the site on."""

from pathlib import Path

from pydantic import field_validator

from ..inputs.section import Section
from .outputs import Map
from .rooms import Floor
from .targets import Number

Box = tuple[float, float, float, float]  # left, bottom, right and top


class Plan(Section):
    file: Path
    floor: Floor = 0
    box_m: tuple[Number, Number, Number, Number]

    @field_validator("box_m")
    @classmethod
    def _has_an_area(cls, box_m: Box) -> Box:
        left, bottom, right, top = box_m
        if left >= right or bottom >= top:
            raise ValueError("give the picture's left, bottom, right and top edge, in that order")
        return box_m


def plans_by_floor(plans: list[Plan], site_map: Map, field_m: Box, ground_floor: int) -> dict[int, Plan]:
    """`map.plan` serves for the ground floor, unless a table does."""
    found = {plan.floor: plan for plan in plans}
    if site_map.plan and ground_floor not in found:
        box_m = site_map.plan_m or field_m
        found[ground_floor] = Plan.model_construct(file=site_map.plan, floor=ground_floor, box_m=box_m)
    return found

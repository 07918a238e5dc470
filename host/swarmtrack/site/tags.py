"""The `[[tags]]` tables: what is known of a tag besides its number."""

from pydantic import Field

from ..inputs.section import Section
from ..limits import MAX_NAME_CHARACTERS, MAX_TAG


class Tag(Section):
    id: int = Field(ge=1, le=MAX_TAG)
    name: str | None = Field(default=None, min_length=1, max_length=MAX_NAME_CHARACTERS)
    battery_j: float = Field(default=12_000, gt=0, le=1e12)  # of a tag board: about 900 mAh at 3.7 V

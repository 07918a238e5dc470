"""The site file's `[hardware]` table: what only real boards need to know."""

from pathlib import Path

from pydantic import Field

from .section import Section


class Hardware(Section):
    key_file: Path = Path("site.key")
    channel: int = Field(1, ge=1, le=13)

"""The floor plans that a page may see: those that the site names, and those uploaded but not yet saved."""

import hashlib
import re
from pathlib import Path

from ..errors import InputError
from ..limits import MAX_PLAN_BYTES

MAX_HELD_BYTES = 8 * MAX_PLAN_BYTES
_NAME_DIGITS = 10
# By how they begin. What a browser calls an upload is never used.
_FORMATS = {
    ".png": rb"\x89PNG\r\n",
    ".jpg": rb"\xff\xd8\xff",
    ".webp": rb"RIFF....WEBP",
    ".svg": rb"(?:\xef\xbb\xbf)?\s*(?=<).{0,4096}?<svg[\s>]",
}
MEDIA_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".webp": "image/webp", ".svg": "image/svg+xml"}


class Pictures:
    def __init__(self) -> None:
        self.named: dict[str, Path] = {}  # by the site file, now or earlier
        self.uploaded: dict[str, bytes] = {}

    def take(self, data: bytes) -> str:
        """Gives the name under which it would be saved."""
        suffix = next(
            (suffix for suffix, start in _FORMATS.items() if re.match(start, data, re.DOTALL)), None
        )
        if suffix is None:
            raise InputError("this is no PNG, JPEG, WebP or SVG picture. Of a PDF, take a screenshot")
        name = f"plan-{hashlib.sha256(data).hexdigest()[:_NAME_DIGITS]}{suffix}"
        held = {other: each for other, each in self.uploaded.items() if other != name} | {name: data}
        while sum(map(len, held.values())) > MAX_HELD_BYTES:
            del held[next(iter(held))]
        self.uploaded = held
        return name

    def unsaved(self, name: str) -> bytes | None:
        """The content of a plan that is no file yet."""
        if name not in self.uploaded and name not in self.named:
            raise InputError("a floor plan is no longer held, since the editor has restarted; load it again")
        return self.uploaded.get(name)

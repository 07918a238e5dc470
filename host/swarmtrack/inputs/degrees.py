"""Latitudes and longitudes as receivers, maps and people write them."""

import re

import numpy as np
from numpy.typing import NDArray

from .table import Table

_HEMISPHERES = {"latitude": "NS", "longitude": "EW"}
_GREATEST_DEG = {"latitude": 90, "longitude": 360}  # some count east all the way round
_PART = r"\d{1,3}(?:\.\d+)?"
_ANGLE = re.compile(
    rf"(?P<before>[NSEW]?) ?(?P<sign>[-+]?)(?P<degrees>{_PART})"
    rf"(?:[°:D ]+(?P<minutes>{_PART})(?:[': ]+(?P<seconds>{_PART}))?)?[°'\" ]*(?P<after>[NSEW]?)"
)
# Decimal commas, and what keyboards and word processors put for degrees, minutes, seconds and minus.
_PLAIN_SIGNS = str.maketrans(",º˚\N{PRIME}\N{RIGHT SINGLE QUOTATION MARK}″”−", ".°°''\"\"-")
_MAX_CHARACTERS = 40


def read_degrees(table: Table, column: str) -> NDArray[np.float64]:
    """The column `latitude` or `longitude`, in decimal degrees."""
    texts = table.texts(column).tolist()
    degrees = np.empty(len(texts))
    for row, text in enumerate(texts):
        try:
            degrees[row] = parse_degrees(text, column)
        except ValueError as error:
            raise table.error(row, f"{column} {text[:_MAX_CHARACTERS]!r} {error}") from None
    return degrees


def parse_degrees(text: str, column: str) -> float:
    """Of `-52.5`, `52,5 S`, `S 52 30.000` or `52°30'00"S`. A ValueError says what is wrong with it."""
    tidy = text.upper().translate(_PLAIN_SIGNS).removeprefix("'")
    if found := len(tidy) <= _MAX_CHARACTERS and _ANGLE.fullmatch(tidy):
        degrees = _sexagesimal(found, column)
    else:
        try:
            degrees = float(tidy)
        except ValueError:
            raise ValueError("is no angle, such as 52.0018, 52.0018 N or N 52° 00.108'") from None
    if not abs(degrees) <= _GREATEST_DEG[column]:
        cause = "are latitude and longitude swapped" if abs(degrees) <= 180 else "is it in degrees"
        raise ValueError(f"is beyond ±{_GREATEST_DEG[column]}°; {cause}?")
    return degrees - 360 * round(degrees / 360)


def _sexagesimal(found: re.Match[str], column: str) -> float:
    hemisphere = found["before"] + found["after"]
    if len(hemisphere + found["sign"]) > 1:
        raise ValueError("has more than one sign or hemisphere")
    if hemisphere not in _HEMISPHERES[column]:
        raise ValueError(f"is marked {hemisphere}; are latitude and longitude swapped?")
    parts = [part for part in found.group("degrees", "minutes", "seconds") if part]
    if any("." in part for part in parts[:-1]) or any(float(part) >= 60 for part in parts[1:]):
        raise ValueError("needs minutes and seconds under 60, and a fraction only in the last")
    degrees = sum(float(part) / 60.0**place for place, part in enumerate(parts))
    return -degrees if hemisphere + found["sign"] in ("S", "W", "-") else degrees

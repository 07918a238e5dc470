"""The table `[sensor.driver]`: which part gives a node its readings, and how it is wired."""

import base64
import re
from typing import Annotated, Self

from pydantic import Field, StrictInt, field_validator, model_validator

from ..errors import suggestion
from ..inputs.section import Section
from ..limits import MAX_TAG
from .drivers import PARTS, Part

MAX_TAG_BOARD_ID = 16_382  # a tag board sends under a node's id
MAX_ADDRESSES = 32
MAX_IDENTITY_KEYS = 12  # a node tries each on every new address
BY_KEY = "irk"  # as an address: the tag is known by its identity resolving key, which is kept elsewhere

Pin = StrictInt | str


def parse_identity_key(text: str) -> bytes | None:
    """In hexadecimal or base64, as ESPresense, Home Assistant, BlueZ or a Mac's keychain show one."""
    text = re.sub(r"(?i)^irk:|^<data>|</data>$", "", text.strip().strip("\"'")).strip()
    if re.fullmatch(r"[A-Za-z0-9+/]{22}(==)?", text):
        return base64.b64decode(text.rstrip("=") + "==")[::-1]  # Apple stores the last byte first
    digits = re.sub(r"(?i)0x|[-:,\s]", "", text)
    return bytes.fromhex(digits) if re.fullmatch("[0-9A-Fa-f]{32}", digits) else None


class Driver(Section):
    name: str
    rx_pin: Pin | None = None
    tx_pin: Pin | None = None
    sck_pin: Pin | None = None
    ws_pin: Pin | None = None
    sd_pin: Pin | None = None
    adc_pin: Pin | None = None
    baud: int | None = Field(None, ge=9600, le=1_000_000)
    mirrored: bool = False
    window_share: float = Field(0.3, ge=0.05, le=0.45)
    addresses: dict[Annotated[int, Field(ge=1, le=MAX_TAG)], str] = Field({}, max_length=MAX_ADDRESSES)
    tags: list[Annotated[int, Field(ge=1, le=MAX_TAG_BOARD_ID)]] = []

    @field_validator("name")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in PARTS:
            raise ValueError(f"there is no driver {name!r:.60}; {suggestion(name, PARTS)}")
        return name

    @model_validator(mode="after")
    def _fits_the_part(self) -> Self:
        part = self.part
        if unused := sorted(self.model_fields_set - {"name", *part.keys}):
            raise ValueError(f"{self.name} has no use for {unused[0]}; its keys are {', '.join(part.keys)}")
        if "tags" in part.keys and not 0 < len(set(self.tags)) == len(self.tags):
            raise ValueError("list each tag board's id once, as in tags = [101]")
        if part.needs_addresses and not self.addresses:
            raise ValueError(f'name the tags to follow, as in addresses = {{ 1 = "{part.example_address}" }}')
        if len(self.private_tags) > MAX_IDENTITY_KEYS:
            raise ValueError(f"addresses: at most {MAX_IDENTITY_KEYS} tags can be known by key")
        if len(self.tag_of_address) + len(self.private_tags) < len(self.addresses):
            raise ValueError("addresses: two tags have the same address")
        return self

    @property
    def part(self) -> Part:
        return PARTS[self.name]

    @property
    def tag_of_address(self) -> dict[str, int]:
        """By the address in capital hexadecimal digits; an iBeacon's is its UUID, major and minor."""
        private = self.private_tags
        return {self._digits(address): tag for tag, address in self.addresses.items() if tag not in private}

    @property
    def private_tags(self) -> list[int]:
        """Those known by an identity resolving key."""
        by_key = [tag for tag, address in self.addresses.items() if address.strip().lower() == BY_KEY]
        return sorted(by_key) if self.part.takes_ibeacons else []

    @property
    def takes_any_tag(self) -> bool:
        return "addresses" in self.part.keys and not self.addresses

    def check(self, kind: str) -> None:
        kinds = self.part.kinds
        if kind not in kinds:
            raise ValueError(f"the driver {self.name} serves kind {' or '.join(kinds)}, not {kind}")

    def _digits(self, address: str) -> str:
        example = self.part.example_address
        text = re.sub(r"^0X|[-:\s]", "", address.strip().upper())
        if re.fullmatch("[0-9A-F]+", text) and len(text) == len(example.replace(":", "")):
            return text
        if parse_identity_key(address) or address.strip().lower().startswith(f"{BY_KEY}:"):
            raise ValueError(
                f'addresses: one looks like a secret key, which must not be here. Write "{BY_KEY}", '
                "and give the key to `swarmtrack phone`. An iBeacon is UUID/major/minor"
            )
        if not self.part.takes_ibeacons:
            raise ValueError(f"addresses: {address!r} is not an address like {example}")
        ibeacon = re.fullmatch(r"([0-9A-F]{32})/(\d+)/(\d+)", text)
        if not ibeacon or max(int(ibeacon[2]), int(ibeacon[3])) > 0xFFFF:
            raise ValueError(f"addresses: {address!r} is neither like {example} nor UUID/major/minor")
        return f"{ibeacon[1]}{int(ibeacon[2]):04X}{int(ibeacon[3]):04X}"

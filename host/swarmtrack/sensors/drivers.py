"""The table `[sensor.driver]`: which part gives a node its readings, and how it is wired."""

import re
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, StrictInt, model_validator

from ..inputs.section import Section
from ..limits import MAX_TAG

MAX_TAG_BOARD_ID = 16_382  # a tag board sends under a node's id
MAX_ADDRESSES = 32

Pin = StrictInt | str


class Part(NamedTuple):
    kinds: tuple[str, ...]  # the sensor kinds that its readings can serve
    keys: tuple[str, ...]  # that it reads from the table
    address: str = ""  # an example of how its tags are named


_SERIAL = ("rx_pin", "tx_pin", "baud", "mirrored")
_POLAR = ("range-bearing", "range", "bearing")
PARTS = {
    "ld2450": Part(_POLAR, _SERIAL),
    "makerfabs-uwb": Part(_POLAR, (*_SERIAL, "addresses"), "2E5C"),
    "u-connect-locate": Part(("bearing",), (*_SERIAL, "addresses"), "CCF9578E0D8A"),
    "inmp441": Part(("acoustic",), ("sck_pin", "ws_pin", "sd_pin", "window_share")),
    "adc-microphone": Part(("acoustic",), ("adc_pin", "window_share")),
    "beacon": Part(("rssi",), ("addresses", "window_share"), "C3:00:00:12:34:56"),
    "tag": Part(("rssi",), ("tags",)),
}


class Driver(Section):
    name: Literal["ld2450", "makerfabs-uwb", "u-connect-locate", "inmp441", "adc-microphone", "beacon", "tag"]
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

    @model_validator(mode="after")
    def _fits_the_part(self) -> Self:
        part = PARTS[self.name]
        if unused := sorted(self.model_fields_set - {"name", *part.keys}):
            raise ValueError(f"{self.name} has no use for {unused[0]}; its keys are {', '.join(part.keys)}")
        if self.name == "tag" and not 0 < len(set(self.tags)) == len(self.tags):
            raise ValueError("list each tag board's id once, as in tags = [101]")
        if self.name in ("beacon", "u-connect-locate") and not self.addresses:
            raise ValueError(f'name the tags to follow, as in addresses = {{ 1 = "{part.address}" }}')
        if len(self.tag_of_address) < len(self.addresses):
            raise ValueError("addresses: two tags have the same address")
        return self

    @property
    def tag_of_address(self) -> dict[str, int]:
        """By the address in capital hexadecimal digits; an iBeacon's is its UUID, major and minor."""
        return {self._digits(address): tag for tag, address in self.addresses.items()}

    @property
    def takes_any_tag(self) -> bool:
        return "addresses" in PARTS[self.name].keys and not self.addresses

    def check(self, kind: str) -> None:
        kinds = PARTS[self.name].kinds
        if kind not in kinds:
            raise ValueError(f"the driver {self.name} serves kind {' or '.join(kinds)}, not {kind}")

    def _digits(self, address: str) -> str:
        example = PARTS[self.name].address
        text = re.sub(r"^0X|[-:\s]", "", address.strip().upper())
        if re.fullmatch("[0-9A-F]+", text) and len(text) == len(example.replace(":", "")):
            return text
        if self.name != "beacon":
            raise ValueError(f"addresses: {address!r} is not an address like {example}")
        ibeacon = re.fullmatch(r"([0-9A-F]{32})/(\d+)/(\d+)", text)
        if not ibeacon or max(int(ibeacon[2]), int(ibeacon[3])) > 0xFFFF:
            raise ValueError(f"addresses: {address!r} is neither like {example} nor UUID/major/minor")
        return f"{ibeacon[1]}{int(ibeacon[2]):04X}{int(ibeacon[3]):04X}"

"""The list of radios, and the one that a site's boards carry."""

from typing import TYPE_CHECKING, Protocol

from ..errors import InputError
from . import espnow, first_order, lora
from .base import RadioProfile

if TYPE_CHECKING:
    from .table import Radio, RadioHardware

# A board that cannot carry the site's radio gets the first of these that it can.
_CLASSES: list[type[RadioProfile]] = [
    first_order.FirstOrder,
    espnow.EspNow,
    lora.LoRa,
]
RADIOS = {radio.name: radio for radio in _CLASSES}


class RadioTables(Protocol):
    """What a radio needs of a `Site`."""

    @property
    def radio(self) -> "Radio": ...
    @property
    def hardware(self) -> "RadioHardware": ...


def radio_profile(site: RadioTables) -> RadioProfile:
    radio, board = RADIOS[site.radio.profile], site.hardware.board
    if not radio.is_ideal and board not in radio.boards:
        raise InputError(
            f"hardware.board: {board} boards cannot carry {radio.name}; "
            f'set radio.profile = "{radio_name_on(board, site)}", or another board'
        )
    return radio(site.radio, site.hardware)


def radio_name_on(board: str, site: RadioTables) -> str:
    """The radio that this kind of board runs on the site."""
    return next(name for name in (site.radio.profile, *RADIOS) if board in RADIOS[name].boards)

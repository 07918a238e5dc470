"""The beacon driver where there is heap for more: it also knows phones by their keys, and tells the gateway
now and then which beacons it hears best, so that their owner can pick tags."""

from swarmtrack_protocol.messages.survey import ID_BYTES, MAX_BEACONS, SURVEY, encode_survey
from swarmtrack_protocol.native import const

from .beacon import Device as BeaconDevice

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

    from . import Push

_RANDOM = const(1)  # an address's type. The top bits of such an address tell its kind:
_KIND_SHIFT = const(6)
_RESOLVABLE = const(1)
_STATIC = const(3)


class Device(BeaconDevice):
    def __init__(self, bus: "Any", config: "dict[str, Any]", push: "Push") -> None:
        self._periods = 0  # since the last survey
        self._dbm_of_name = {}  # type: dict[bytes, int]
        super().__init__(bus, config, push)
        for tag in config["private_tags"]:
            self.tags.append(tag)
            self.packets.append(0)
            self.total_dbm.append(0)

    def hear(self, address_type: int, address: bytes, ibeacon: "bytes | None", dbm: int) -> "bytes | None":
        name = super().hear(address_type, address, ibeacon, dbm)
        kind = address[0] >> _KIND_SHIFT if address_type == _RANDOM else _STATIC
        if not name and kind == _RESOLVABLE and self.config["private_tags"]:
            tag = self.config["identities"].tag_of(address)
            if tag:
                self.count_packet(self.tags.index(tag), dbm)
                name = tag.to_bytes(ID_BYTES, "big")
        # A stranger's changing address is of no use to anyone.
        lasting_name = name or ibeacon or (address if kind == _STATIC else None)
        if lasting_name:
            heard = self._dbm_of_name
            heard[lasting_name] = (heard.get(lasting_name, dbm) + dbm) >> 1
            if len(heard) > MAX_BEACONS:
                del heard[min(zip(heard.values(), heard))[1]]
        return name

    def finish(self) -> None:
        super().finish()
        self._periods += 1
        if self._periods >= self.config["survey_periods"] and self.node.clock.known:
            heard, self._dbm_of_name, self._periods = self._dbm_of_name, {}, 0
            self.node.tree.report(SURVEY, encode_survey(self.node.id, heard))

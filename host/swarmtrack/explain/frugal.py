"""The one-hop messages of `frugal` in words."""

from swarmtrack_firmware.settings import load
from swarmtrack_protocol.kinds import EVERYONE
from swarmtrack_protocol.link import header
from swarmtrack_protocol.messages.frugal import ACCEPT, ANSWER, ASK, HANDOVER

from ..run.emulation import Emulation
from ..schemes.frugal.text import describe, track_text
from ..schemes.spec import Message
from .history import Packet

__all__ = ["FrugalText", "track_text"]


class FrugalText:
    def __init__(self, emulation: Emulation) -> None:
        self._emulation = emulation
        models = [load(values["model"], "Model")(values) for values in emulation.settings[0]["sensors"]]
        self._sensors = {values["node"]: models[values["sensor"]] for values in emulation.settings[1:]}
        self.decoders = dict.fromkeys((ASK, ANSWER, HANDOVER, ACCEPT), self._describe)

    def _describe(self, packet: Packet) -> str:
        message = Message(header.kind(packet.data), packet.payload, packet.node, self._sensors[packet.node])
        addressed = header.addressee(packet.data) != EVERYONE
        return describe(message, self._emulation.site, self._emulation.units, addressed)

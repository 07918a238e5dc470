"""The one-hop messages of `frugal` in words, read by the firmware's own code."""

from collections.abc import Callable

from swarmtrack_firmware.filters.gaussian import FINE_BITS
from swarmtrack_firmware.schemes.frugal.messages import ACCEPT, ANSWER, ASK, HANDOVER, Messages
from swarmtrack_firmware.schemes.frugal.track import Track
from swarmtrack_firmware.settings import Settings, load
from swarmtrack_protocol.bits import Reader
from swarmtrack_protocol.kinds import EVERYONE
from swarmtrack_protocol.link import header

from ..run.emulation import Emulation
from ..wire.units import angle_deg
from .history import Packet


def track_text(name: int) -> str:
    return f"tag {name}" if name > 0 else f"track {-name}" if name else "the target"


class FrugalText:
    def __init__(self, emulation: Emulation) -> None:
        self._units = emulation.units
        self._settings = Settings(emulation.settings[0])
        self._messages = Messages(self._settings)
        models = [load(values["model"], "Model")(values) for values in self._settings.sensors]
        self._sensors = {values["node"]: models[values["sensor"]] for values in emulation.settings[1:]}
        self.decoders: dict[int, Callable[[Packet], str]] = {
            ASK: self._ask,
            ANSWER: self._answer,
            HANDOVER: self._handover,
            ACCEPT: lambda _: "takes the track over",
        }

    def _place(self, x: float, y: float) -> str:
        return "({:.1f}, {:.1f})".format(*self._units.point_m(x, y))

    def _ask(self, packet: Packet) -> str:
        texts = []
        for name, place, _, _, asked in self._messages.get_ask(packet.payload)[1]:
            where = f" near {self._place(*place[:2])}" if place else ""
            verb = "announces" if asked == [packet.node] else f"asks {', '.join(map(str, asked))} about"
            texts.append(f"{verb} {track_text(name)}{where}")
        return "; ".join(texts)

    def _answer(self, packet: Packet) -> str:
        self._settings.node = packet.payload[0] >> 5  # the low bits of the leader, who alone would read on
        sensor, texts = self._sensors[packet.node], []
        named = header.addressee(packet.data) != EVERYONE
        for name, (distance, bearing, _, _, flags) in self._messages.get_answer(
            packet.payload, sensor, named
        ):
            parts = [
                f"{distance * self._units.unit_m:.1f} m" * bool(sensor.form),
                f"at {angle_deg(bearing):.1f}°" * bool(sensor.bearing_sigma),
                "(another leader's too)" * (flags & 1),
            ]
            text = " ".join(filter(None, parts)) if distance >= 0 else "heard nothing"
            texts.append(f"{track_text(name)}: {text}" if named else text)
        return "; ".join(texts)

    def _handover(self, packet: Packet) -> str:
        heir = self._settings.node = Reader(packet.payload).get(self._settings.id_bits)
        track = Track(0, 0)
        self._messages.get_handover(packet.payload, track)
        x, y = (value >> FINE_BITS for value in track.belief.mean[:2])
        return f"{track_text(track.name)} at {self._place(x, y)} to node {heir}"

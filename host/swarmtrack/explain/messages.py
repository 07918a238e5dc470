"""A packet in words."""

import math
from collections.abc import Callable

from swarmtrack_firmware.settings import load
from swarmtrack_protocol import kinds
from swarmtrack_protocol.bits import Reader
from swarmtrack_protocol.estimate_decoder import EstimateDecoder
from swarmtrack_protocol.link import header
from swarmtrack_protocol.link.beacon import NO_ROUTE, Beacon, decode_challenge
from swarmtrack_protocol.link.health import decode_health
from swarmtrack_protocol.messages.readings import decode_readings

from ..gateway.overflows import overflow_texts
from ..run.air import kind_names
from ..run.emulation import Emulation
from ..schemes.frugal.text import track_text
from ..schemes.spec import Message
from ..wire.units import angle_deg
from .history import Packet
from .reading_text import reading_text


class Messages:
    def __init__(self, emulation: Emulation) -> None:
        self.emulation = emulation
        self.kind_names = kind_names(emulation.spec)
        self.units = emulation.units
        self._estimates = EstimateDecoder(
            self.units.position_bits, self.units.max_speed, self.units.name_bits
        )
        models = [load(values["model"], "Model")(values) for values in emulation.settings[0]["sensors"]]
        self._sensors = {values["node"]: models[values["sensor"]] for values in emulation.settings[1:]}
        self._decoders: dict[int, Callable[[Packet], str]] = {
            kinds.CHALLENGE: self._challenge,
            kinds.BEACON: self._beacon,
            kinds.HEALTH: self._health,
            kinds.READINGS: self._readings,
            kinds.ESTIMATE: self._estimate,
        }

    def content(self, packet: Packet) -> str:
        kind, describe, text = header.kind(packet.data), self.emulation.spec.describe, ""
        try:
            if kind in self._decoders:
                text = self._decoders[kind](packet)
            elif describe is not None and kind >= kinds.FIRST_SCHEME_KIND:
                to = header.addressee(packet.data)
                message = Message(kind, packet.payload, packet.node, to, self._sensors.get(packet.node))
                text = describe(message, self.emulation.site, self.units)
        except (IndexError, ValueError):
            pass  # a plug-in may put its own format under a shared kind
        return text or packet.payload.hex(" ")

    def _challenge(self, packet: Packet) -> str:
        _, count, _ = decode_challenge(packet.data, packet.payload)
        return f"asks for the time and a route, try {count}"

    def _beacon(self, packet: Packet) -> str:
        beacon = Beacon(packet.data, packet.payload)
        answer = "answers the challenge, " if beacon.challenge else ""
        route = f"cost {beacon.cost}, {_route(beacon.parent, beacon.hops)}"
        return f"{answer}wave {beacon.wave}, {'no route' if beacon.cost == NO_ROUTE else route}"

    def _health(self, packet: Packet) -> str:
        node, parent, hops, battery, version, _, dropped, overflows = decode_health(packet.payload)
        state = (
            f"of node {node}: {_route(parent, hops)}, battery {battery / 255:.0%}, "
            f"settings version {version}, {dropped} dropped"
        )
        return "; ".join([state, *overflow_texts(overflows)])

    def _readings(self, packet: Packet) -> str:
        if not header.route_check(packet.data):
            return "a tag's call"
        site, layout = self.emulation.site, self.emulation.layout
        node, _, readings = decode_readings(packet.payload, kinds.ORIGIN_PERIOD)
        table = layout.sensor[layout.ids.searchsorted(node)]
        sensor, scale = site.sensor_table[table], self.units.sensors[table]
        texts = [
            reading_text(sensor, tag, scale.value(level), angle_deg(bearing))
            for _, tag, level, bearing in readings
        ]
        return f"of node {node}: {'; '.join(texts)}"

    def _estimate(self, packet: Packet) -> str:
        reader, texts, step_m = Reader(packet.payload), [], self.units.unit_m / 16
        while reader.left_bits > 7:
            name, _, *values = self._estimates.get(reader)
            text = track_text(name)
            if values:
                x, y, xx, yx, yy, _, vx, vy, *_ = values
                x_m, y_m = self.units.point_m(x / 16, y / 16)
                speed_m_s = math.hypot(vx, vy) * step_m / self.units.period_s
                deviation_m = math.hypot(xx, yx, yy) * step_m
                text += f" at ({x_m:.2f}, {y_m:.2f}) ±{deviation_m:.2f} m, {speed_m_s:.1f} m/s"
            texts.append(text if values else f"{text} has ended")
        return "; ".join(texts)


def _route(parent: int, hops: int) -> str:
    return "no parent" if parent == kinds.EVERYONE else f"hop {hops} by node {parent}"

"""The one-hop messages of `frugal` in words."""

from swarmtrack_protocol.messages.frugal import (
    ACCEPT,
    ANSWER,
    ASK,
    BELIEF_ROW,
    HANDOVER,
    PARTING,
    Answer,
    FrugalCodec,
    Question,
)

from ...site.model import Site
from ...wire.format import WireFormat
from ...wire.units import angle_deg
from ..spec import Message

FINE_STEPS = 16  # of a track's mean, to a position unit


def track_text(name: int) -> str:
    return f"tag {name}" if name > 0 else f"track {-name}" if name else "the target"


def describe(message: Message, site: Site, wire: WireFormat) -> str:
    codec = FrugalCodec(wire.position_bits, wire.max_speed, wire.name_bits, wire.id_bits)
    if message.kind in (ASK, PARTING):
        _, questions = codec.get_ask(message.payload)
        return "; ".join(_question(question, message.sender, wire) for question in questions)
    if message.kind == ANSWER:
        return "; ".join(
            f"{track_text(name)}: " * bool(name) + _answer(answer, message, wire)
            for name, answer in codec.get_answers(message.payload, message.sensor)
        )
    if message.kind == HANDOVER:
        handover = codec.get_handover(message.payload, 0)
        belief = handover.belief
        places = " or ".join(
            _point(belief[row] // FINE_STEPS, belief[row + 1] // FINE_STEPS, wire)
            for row in range(BELIEF_ROW, len(belief), BELIEF_ROW) or [0]  # the summary, unless it has rivals
        )
        return f"{track_text(handover.name)} at {places} to node {handover.heir}"
    return "takes the track over" if message.kind == ACCEPT else ""


def _point(x: int, y: int, wire: WireFormat) -> str:
    return "({:.1f}, {:.1f})".format(*wire.point_m(x, y))


def _question(question: Question, leader: int, wire: WireFormat) -> str:
    asked, place = question.asked, question.place
    verb = "announces" if asked == [leader] else f"asks {', '.join(map(str, asked))} about"
    where = f" near {_point(place.x, place.y, wire)}" if place else ""
    return f"{verb} {track_text(question.name)}{where}"


def _answer(answer: Answer, message: Message, wire: WireFormat) -> str:
    if answer.distance < 0:
        return "heard nothing"
    parts = [
        f"{answer.distance * wire.unit_m:.1f} m" * bool(message.sensor.form),
        f"at {angle_deg(answer.bearing):.1f}°" * bool(message.sensor.bearing_sigma),
        "(another leader's too)" * answer.taken,
    ]
    return " ".join(filter(None, parts))

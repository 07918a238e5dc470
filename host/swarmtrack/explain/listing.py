"""A run's history as lines of text."""

import heapq
from collections.abc import Iterator

from swarmtrack_protocol.kinds import EVERYONE
from swarmtrack_protocol.link import header

from .history import History, Note, Packet
from .messages import Messages
from .reading_text import reading_text


def concerning(history: History, nodes: set[int]) -> list[Packet | Note]:
    """What these nodes did, were sent, or heard broadcast; everything where none is named."""

    def concerns(entry: Packet | Note) -> bool:
        if not nodes or entry.node in nodes:
            return True
        if isinstance(entry, Note):
            return False
        to = header.addressee(entry.data)
        return to in nodes or (to == EVERYONE and not nodes.isdisjoint(entry.heard_by))

    return list(filter(concerns, history.entries))


def readings_of(history: History, nodes: set[int]) -> Iterator[Note]:
    emulation = history.emulation
    ids, readings = emulation.layout.ids, emulation.world_as_read().readings
    chosen = (history.span_s[0] <= readings.time_s) & (readings.time_s <= history.span_s[1])
    columns = (column.tolist() for column in readings.take(chosen.nonzero()[0]))
    for time_s, index, tag, value, bearing_deg in zip(*columns, strict=True):
        if not nodes or ids[index] in nodes:
            sensor = emulation.site.sensor_table[emulation.layout.sensor[index]]
            yield Note(time_s, int(ids[index]), f"reads {reading_text(sensor, tag, value, bearing_deg)}")


def lines(history: History, nodes: set[int]) -> Iterator[str]:
    messages = Messages(history.emulation)
    yield f"{'time (s)':>10} {'node':>5}  event"
    entries = heapq.merge(
        readings_of(history, nodes), concerning(history, nodes), key=lambda entry: entry.time_s
    )
    for entry in entries:
        text = entry.text if isinstance(entry, Note) else _packet_text(entry, messages)
        yield f"{entry.time_s:10.4f} {entry.node:5}  {text}"


def _packet_text(packet: Packet, messages: Messages) -> str:
    to = header.addressee(packet.data)
    if to == EVERYONE:
        fate = f"to all, {len(packet.heard_by)} heard"
    else:
        fate = f"to {to}" if to in packet.heard_by else f"to {to}, LOST"
    kind = messages.kind_names[header.kind(packet.data)]
    return f"{kind:9} {fate:17} {len(packet.data):3} B {packet.reach_m:5.1f} m  {messages.content(packet)}"

"""The log of transmissions, and the first-order energy that follows from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from swarmtrack_emulator.board import VirtualBoard
from swarmtrack_protocol import kinds
from swarmtrack_protocol.link import header

from ..radios.first_order import first_order_receive_j, first_order_send_j
from ..schemes.spec import SchemeSpec
from .spool import Floats, Spool

_NETWORK_KINDS = ("challenge", "beacon", "ack", "health", "readings", "estimate", "survey")
UPDATE_KIND = 16  # for the packets of an update, which have no link header
KIND_COUNT = 17


def kind_names(spec: SchemeSpec) -> list[str]:
    named = [*_NETWORK_KINDS, *spec.kinds]
    return named + [f"kind-{kind}" for kind in range(len(named), UPDATE_KIND)] + ["update"]


@dataclass(frozen=True)
class Air:
    """One entry for each transmission, in order of time."""

    kind_names: list[str]
    time_s: NDArray[np.float64]
    sender: NDArray[np.int64]
    to: NDArray[np.int64]  # `kinds.EVERYONE` for a broadcast
    kind: NDArray[np.int64]
    size_bytes: NDArray[np.int64]
    reach_m: NDArray[np.float64]
    receivers: NDArray[np.int64]  # battery nodes that paid to receive it

    @cached_property
    def energy_j(self) -> NDArray[np.float64]:
        """What each transmission cost all nodes but the sink."""
        sending_j = first_order_send_j(self.size_bytes, self.reach_m) * (self.sender != kinds.SINK)
        return np.asarray(sending_j + first_order_receive_j(self.size_bytes) * self.receivers)


@dataclass(frozen=True)
class AirTotals:
    """The arrays have an entry for each kind of message."""

    packets: NDArray[np.int64]
    size_bytes: NDArray[np.int64]
    energy_j: NDArray[np.float64]

    @classmethod
    def none(cls) -> "AirTotals":
        return cls(np.zeros(KIND_COUNT, np.int64), np.zeros(KIND_COUNT, np.int64), np.zeros(KIND_COUNT))

    def add(self, air: Air, chosen: NDArray[np.bool_]) -> None:
        kind = air.kind[chosen]
        np.add.at(self.packets, kind, 1)
        np.add.at(self.size_bytes, kind, air.size_bytes[chosen])
        np.add.at(self.energy_j, kind, air.energy_j[chosen])


class AirLog:
    def __init__(self, spec: SchemeSpec) -> None:
        self.kind_names = kind_names(spec)
        self._rows = Spool(7)

    def record(
        self, time_s: float, sender: VirtualBoard, packet: bytes, reach_m: float, receivers: int
    ) -> None:
        to, kind = header.addressee(packet), header.kind(packet)
        if to < 0:
            to, kind = kinds.EVERYONE, UPDATE_KIND
        self._rows.append((time_s, sender.id, to, kind, len(packet), reach_m, receivers))

    def whole(self) -> Air:
        return self._air(self._rows.rows())

    def chunks(self) -> Iterator[Air]:
        return map(self._air, self._rows.chunks())

    def totals(self) -> tuple[AirTotals, AirTotals]:
        """Of the set-up, and from time 0 on."""
        setup, tracking = AirTotals.none(), AirTotals.none()
        for air in self.chunks():
            setup.add(air, air.time_s < 0)
            tracking.add(air, air.time_s >= 0)
        return setup, tracking

    def by_name(self, totals: NDArray[np.float64] | NDArray[np.int64]) -> dict[str, float]:
        return {name: total for name, total in zip(self.kind_names, totals.tolist(), strict=True) if total}

    def _air(self, rows: Floats) -> Air:
        columns = rows.T
        sender, to, kind, size_bytes, receivers = columns[[1, 2, 3, 4, 6]].astype(np.int64)
        # Times are rounded down, so that one just before 0 stays in the set-up.
        time_s = np.floor(columns[0] * 1e6) / 1e6
        return Air(self.kind_names, time_s, sender, to, kind, size_bytes, columns[5].copy(), receivers)

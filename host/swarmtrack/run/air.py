"""The log of transmissions, and the first-order energy that follows from it."""

from array import array
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from swarmtrack_emulator.board import VirtualBoard
from swarmtrack_emulator.profiles import first_order_receive_j, first_order_send_j
from swarmtrack_protocol import header, kinds

from ..schemes.spec import SchemeSpec

_NETWORK_KINDS = ("challenge", "beacon", "ack", "health", "readings", "estimate", "wake")
KIND_COUNT = 16


def kind_names(spec: SchemeSpec) -> list[str]:
    named = [*_NETWORK_KINDS, *spec.kinds]
    return named + [f"kind-{kind}" for kind in range(len(named), KIND_COUNT)]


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

    def by_kind(
        self, values: NDArray[np.float64] | NDArray[np.int64], chosen: NDArray[np.bool_]
    ) -> dict[str, float]:
        totals = np.bincount(self.kind[chosen], values[chosen], KIND_COUNT).astype(values.dtype).tolist()
        return {name: total for name, total in zip(self.kind_names, totals, strict=True) if total}


class AirLog:
    def __init__(self) -> None:
        self._values = array("d")

    def record(
        self, time_s: float, sender: VirtualBoard, packet: bytes, reach_m: float, receivers: int
    ) -> None:
        self._values.extend(
            (
                time_s,
                sender.id,
                header.addressee(packet),
                header.kind(packet),
                len(packet),
                reach_m,
                receivers,
            )
        )

    def finish(self, spec: SchemeSpec) -> Air:
        columns = np.frombuffer(self._values).reshape(-1, 7).T
        sender, to, kind, size_bytes, receivers = columns[[1, 2, 3, 4, 6]].astype(np.int64)
        # Times are rounded down, so that one just before 0 stays in the set-up.
        time_s = np.floor(columns[0] * 1e6) / 1e6
        return Air(kind_names(spec), time_s, sender, to, kind, size_bytes, columns[5].copy(), receivers)
